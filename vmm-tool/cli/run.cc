// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice run: measures an experiment and prints the comparison.
#include "cli/lab_commands.h"
#include "cli/run_flags.h"

namespace pvslice {

void AddRun(Command root) {
  auto flags = std::make_shared<RunFlags>();
  auto cases = std::make_shared<std::vector<std::string>>();
  Command command = root.LabSubcommand(kRunCommand);
  command.List("--cases", cases.get(),
               "Only these cases; 2x also names 2x/threads=8");
  flags->Declare(command);
  command.OnRun([flags, cases] {
    return flags->Run([&](Experiment*, PlanOptions* options) {
      options->only = *cases;
      return absl::OkStatus();
    });
  });
}

}  // namespace pvslice
