// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/subcommands.h"

int main(int argc, char** argv) {
  using pvslice::Command;
  return Command::Main(
      argc, argv, "Measure and remove the cost of overcommitting KVM guests.",
      PVSLICE_VERSION, [](Command root) {
        pvslice::AddBuild(root);
        pvslice::AddQueue(root);
        pvslice::AddBoot(root);
        pvslice::AddLab(root);
        pvslice::AddRun(root);
        pvslice::AddCapacity(root);
        pvslice::AddSuite(root);
        pvslice::AddSweep(root);
        pvslice::AddSoak(root);
        pvslice::AddCheck(root);
        pvslice::AddTop(root);
        pvslice::AddTune(root);
        pvslice::AddSchedule(root);
        pvslice::AddPolicy(root);
        pvslice::AddTrial(root);
        pvslice::AddDomain(root);
        pvslice::AddCompare(root);
        pvslice::AddReport(root);
      });
}
