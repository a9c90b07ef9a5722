// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the one QEMU that emulates the lab's host and runs guests under KVM.
#ifndef PVSLICE_BUILD_QEMU_H_
#define PVSLICE_BUILD_QEMU_H_

#include "absl/status/statusor.h"
#include "build/source.h"
#include "build/workspace.h"

namespace pvslice {

// The path of qemu-system-x86_64.
absl::StatusOr<Path> BuildQemu(const Workspace& workspace);

// Builds with these further `options` for configure, in a work tree of its own
// for each `purpose`, and returns the folder that `finish` has filled. Where
// configure looks for optional `libraries`, a change in that list starts it
// again.
absl::StatusOr<Path> CompileQemu(
    const Workspace& workspace, const Upstream& upstream,
    const std::string& purpose, const std::vector<std::string>& options,
    const std::string& libraries,
    const std::function<absl::Status(const WorkTree&, const Path& program,
                                     const Path& out)>& finish);

// Runs QEMU's checkpatch on its queues.
absl::Status LintQemu(const Workspace& workspace);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_QEMU_H_
