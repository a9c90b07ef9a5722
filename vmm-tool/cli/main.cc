// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice: runs a host's commands, and hands the others over to pvslice-lab.
#include "cli/hand_over.h"
#include "cli/lab_commands.h"
#include "cli/subcommands.h"

int main(int argc, char** argv) {
  using pvslice::Command;
  if (const char* name = pvslice::LabCommandIn(argv))
    return Command::Complain(pvslice::HandOverToLab(name, argv));
  return Command::Main(argc, argv, [](Command root) {
    pvslice::AddHostCommands(root);
    for (const Command::Title& title : pvslice::kLabCommands)
      root.LabSubcommand(title);
  });
}
