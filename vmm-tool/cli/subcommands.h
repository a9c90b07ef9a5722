// SPDX-License-Identifier: GPL-2.0-or-later
// The subcommands, each declared in the file of its name.
#ifndef PVSLICE_CLI_SUBCOMMANDS_H_
#define PVSLICE_CLI_SUBCOMMANDS_H_

#include "cli/command.h"

namespace pvslice {

void AddBuild(Command root);
void AddQueue(Command root);
void AddBoot(Command root);
void AddLab(Command root);
void AddRun(Command root);
void AddSuite(Command root);
void AddSweep(Command root);
void AddSoak(Command root);
void AddDomain(Command root);
void AddCapacity(Command root);
void AddCheck(Command root);
void AddCompare(Command root);
void AddReport(Command root);
void AddTop(Command root);
void AddTune(Command root);
void AddSchedule(Command root);
void AddPolicy(Command root);
void AddTrial(Command root);

}  // namespace pvslice

#endif  // PVSLICE_CLI_SUBCOMMANDS_H_
