// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice soak: hunts for races with a debug kernel under lock torture.
#include "experiment/soak.h"

#include <iostream>
#include <memory>

#include "base/parse.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "control/switches.h"
#include "lab/enter.h"
#include "vm/vm.h"

namespace pvslice {
namespace {

struct SoakFlags {
  bool lab = false;
  bool lockstep = false;
  std::string time = "20m";
  int seed = 1;
  int slowdown = 20;
  std::string logs;
};

absl::StatusOr<int> RunSoak(const SoakFlags& flags) {
  ASSIGN_OR_RETURN(const absl::Duration time,
                   ParseTime(flags.time, absl::Seconds(1)));
  if (flags.lockstep && !flags.lab) return BadInput("--lockstep needs --lab");
  LabOptions lab = {.parallel = !flags.lockstep,
                    .cpus = kSoakCpus,
                    .memory_mib = kSoakMemoryMib,
                    .slowdown = flags.lockstep ? 1 : flags.slowdown};
  // At real speed, each emulated minute of torture would take an hour.
  if (flags.lockstep) lab.speed = 1.0 / kSoakCpus;
  RETURN_IF_ERROR(lab.Validate());
  const bool enter_lab = MustEnterLab(flags.lab);
  if (!enter_lab) {
    RETURN_IF_ERROR(CheckKvm());
    // A busy host is refused now, and not after a kernel has been built.
    RETURN_IF_ERROR(host::HostSwitches::Acquire().status());
  }
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::FromEnvironment(
                       Flavour{.kind = Flavour::Kind::kDebug}.name()));
  ASSIGN_OR_RETURN(const Path logs, flags.logs.empty() ? NewLogFolder(workspace)
                                                       : Resolved(flags.logs));
  RETURN_IF_ERROR(AsBadInput(MakeDirectories(logs)));
  ASSIGN_OR_RETURN(const SoakFiles files, BuildSoakFiles(workspace));
  if (enter_lab) {
    return EnterLab(workspace, lab,
                    {.folder = logs,
                     .folder_flag = flags.logs.empty() ? "--logs" : "",
                     .logs = logs});
  }
  ASSIGN_OR_RETURN(const std::string summary,
                   Soak(files, time, flags.seed, logs));
  std::cout << summary << "No kernel gave a warning. The logs are in "
            << logs.string() << "\n";
  return 0;
}

}  // namespace

void AddSoak(Command root) {
  auto flags = std::make_shared<SoakFlags>();
  Command command = root.LabSubcommand(kSoakCommand);
  command.Flag("--lab", &flags->lab,
               "Run on the emulated host, in parallel mode");
  command.Flag("--lockstep", &flags->lockstep,
               "Use lockstep there instead; --time is then emulated time");
  command.Option("--time", &flags->time,
                 "How long to torture for, at least (default: 20m)");
  command.Option("--slowdown", &flags->slowdown,
                 "How much slower than real time the parallel lab's clocks run "
                 "(default: 20)");
  command.Option("--seed", &flags->seed,
                 "Seeds the flips of the host's switches (default: 1)");
  command.Option("--logs", &flags->logs,
                 "The folder for console logs (default: in the cache)");
  command.OnRun([flags] { return RunSoak(*flags); });
}

}  // namespace pvslice
