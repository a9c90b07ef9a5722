// SPDX-License-Identifier: GPL-2.0-or-later
// The subcommands that a host runs, each declared in the file of its name.
#ifndef PVSLICE_CLI_SUBCOMMANDS_H_
#define PVSLICE_CLI_SUBCOMMANDS_H_

#include "cli/command.h"

namespace pvslice {

void AddDomain(Command root);
void AddCheck(Command root);
void AddCompare(Command root);
void AddReport(Command root);
void AddTop(Command root);
void AddTune(Command root);
void AddSchedule(Command root);
void AddPolicy(Command root);
void AddTrial(Command root);

// All of those, in the order of the help.
void AddHostCommands(Command root);

}  // namespace pvslice

#endif  // PVSLICE_CLI_SUBCOMMANDS_H_
