// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice-lab: the commands that build things or boot guests. It has a host's
// commands too, so that it can write the manual page and completion of all.
#include "cli/lab_commands.h"
#include "cli/subcommands.h"

int main(int argc, char** argv) {
  using pvslice::Command;
  return Command::Main(argc, argv, [](Command root) {
    pvslice::AddHostCommands(root);
    pvslice::AddBuild(root);
    pvslice::AddQueue(root);
    pvslice::AddBoot(root);
    pvslice::AddLab(root);
    pvslice::AddRun(root);
    pvslice::AddCapacity(root);
    pvslice::AddSuite(root);
    pvslice::AddSweep(root);
    pvslice::AddSoak(root);
    root.AddDescribingFlags();
  });
}
