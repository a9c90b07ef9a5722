// SPDX-License-Identifier: GPL-2.0-or-later
// The flags that shape the lab and choose its kernel.
#ifndef PVSLICE_CLI_LAB_FLAGS_H_
#define PVSLICE_CLI_LAB_FLAGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "build/workspace.h"
#include "cli/command.h"
#include "lab/lab.h"

namespace pvslice {

// Each flag's name starts with `prefix`: "--" or "--lab-".
void AddLabFlags(Command& command, const std::string& prefix,
                 LabOptions* options);

// --linux, for Workspace::FromEnvironment().
void AddLinuxFlag(Command& command, std::string* flavour);

// A new folder for console logs that no results folder is there to hold.
absl::StatusOr<Path> NewLogFolder(const Workspace& workspace);

}  // namespace pvslice

#endif  // PVSLICE_CLI_LAB_FLAGS_H_
