// SPDX-License-Identifier: GPL-2.0-or-later
// Holds our kernel code to the kernel's own checkers.
#ifndef PVSLICE_BUILD_KERNEL_LINT_H_
#define PVSLICE_BUILD_KERNEL_LINT_H_

#include "absl/status/status.h"
#include "build/source.h"

namespace pvslice {

// Runs checkpatch on the queues of the workspace's series of Linux, and -Werror
// and sparse on our files.
absl::Status LintKernel(const Workspace& workspace);

// Runs the checkpatch of `work` on patches, or on what follows "--file".
absl::Status Checkpatch(const Workspace& workspace, const WorkTree& work,
                        const std::string& what,
                        const std::vector<std::string>& arguments);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_KERNEL_LINT_H_
