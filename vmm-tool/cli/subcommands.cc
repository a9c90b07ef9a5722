// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/subcommands.h"

namespace pvslice {

void AddHostCommands(Command root) {
  AddCheck(root);
  AddTop(root);
  AddTune(root);
  AddSchedule(root);
  AddPolicy(root);
  AddTrial(root);
  AddDomain(root);
  AddCompare(root);
  AddReport(root);
}

}  // namespace pvslice
