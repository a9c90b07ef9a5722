// SPDX-License-Identifier: GPL-2.0-or-later
#include "sweep/runner.h"

#include <fcntl.h>

#include <algorithm>

#include "base/command_line.h"
#include "base/interrupt.h"
#include "base/status.h"

namespace pvslice::sweep {

std::string RunCommandLine(const Words& arguments) {
  std::string line = "pvslice run";
  for (const std::string& word : arguments)
    absl::StrAppend(&line, " ", ShellWord(word));
  return line;
}

bool RunEnd::dooms_the_rest() const {
  return exit_code != 0 && exit_code != kExitFailed &&
         exit_code != kExitTimedOut;
}

ProcessRunner::~ProcessRunner() {
  // A run has guests to end and switches to put back.
  for (auto& [id, child] : children_) child.process.Stop(absl::Minutes(1));
}

absl::Status ProcessRunner::Start(int id, const Words& arguments,
                                  const Path& log) {
  ProcessSpec spec = {.argv = {tool_, "run"}, .directory = directory_};
  spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
  Fd output;
  if (!log.empty()) {
    ASSIGN_OR_RETURN(output, Open(log, O_WRONLY | O_CREAT | O_APPEND));
    spec.output = spec.error = output.get();
  }
  ASSIGN_OR_RETURN(Process process, Process::Start(spec));
  children_.emplace(id, Child{std::move(process), MonotonicNow()});
  return absl::OkStatus();
}

absl::StatusOr<RunEnd> ProcessRunner::WaitForAny() {
  std::vector<int> exits;
  exits.reserve(children_.size());
  for (const auto& [id, child] : children_)
    exits.push_back(child.process.exit_fd());
  ASSIGN_OR_RETURN(const int ready,
                   WaitReadable(exits, absl::InfiniteDuration()));
  const auto ended = std::next(children_.begin(), ready);
  RunEnd end = {.id = ended->first,
                .took = MonotonicNow() - ended->second.started};
  ASSIGN_OR_RETURN(end.exit_code, ended->second.process.Wait());
  children_.erase(ended);
  return end;
}

}  // namespace pvslice::sweep
