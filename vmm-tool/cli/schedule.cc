// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice schedule: runs our sched_ext scheduler.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "base/interrupt.h"
#include "base/process.h"
#include "base/status.h"
#include "cli/subcommands.h"
#include "scheduler/supervisor.h"

namespace pvslice {
namespace {

absl::StatusOr<int> Schedule(const std::vector<std::string>& command) {
  ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open("/"));
  std::optional<Process> child;
  absl::StatusOr<int> result = 0;
  RETURN_IF_ERROR(host::SuperviseScheduler(files, std::cerr, [&] {
    if (command.empty()) return false;
    if (!child) {
      absl::StatusOr<Process> started = Process::Start(
          {.argv = command, .input = STDIN_FILENO, .foreground = true});
      if (!started.ok()) {
        result = AsBadInput(started.status());
        return true;
      }
      child.emplace(*std::move(started));
    }
    result = child->Wait(absl::ZeroDuration());
    return !absl::IsDeadlineExceeded(result.status());
  }));
  if (absl::IsDeadlineExceeded(result.status())) return CheckInterrupt();
  return result;
}

}  // namespace

void AddSchedule(Command root) {
  auto argv = std::make_shared<std::vector<std::string>>();
  Command command = root.Subcommand("schedule",
                                    "Schedule the host with our rule, on an "
                                    "unpatched kernel, until interrupted");
  command.Option("COMMAND", argv.get(),
                 "After \"--\": schedule the host only while this command "
                 "runs, and exit as it does");
  command.OnRun([argv] { return Schedule(*argv); });
}

}  // namespace pvslice
