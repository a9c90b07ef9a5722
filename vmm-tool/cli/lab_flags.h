// SPDX-License-Identifier: GPL-2.0-or-later
// The flags that shape the lab, and running pvslice itself in there.
#ifndef PVSLICE_CLI_LAB_FLAGS_H_
#define PVSLICE_CLI_LAB_FLAGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "build/workspace.h"
#include "cli/command.h"
#include "vm/lab.h"

namespace pvslice {

// Each flag's name starts with `prefix`: "--" or "--lab-".
void AddLabFlags(Command& command, const std::string& prefix,
                 LabOptions* options);

// --linux, for Workspace::FromEnvironment().
void AddLinuxFlag(Command& command, std::string* flavour);

// Runs our own command line again on the lab's host, where --lab has no effect.
absl::StatusOr<int> RerunInLab(const Workspace& workspace,
                               const LabOptions& options,
                               const std::vector<std::string>& extra_flags,
                               bool interactive);

// The same, for a command that has --logs. `logs` is shared with the lab, and
// is passed on unless the user has `named` it already.
absl::StatusOr<int> RerunInLabWithLogs(const Workspace& workspace,
                                       LabOptions options, const Path& logs,
                                       bool named, bool interactive);

// A new folder for console logs that no results folder is there to hold.
absl::StatusOr<Path> NewLogFolder(const Workspace& workspace);

}  // namespace pvslice

#endif  // PVSLICE_CLI_LAB_FLAGS_H_
