// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the kernel selftests that the lab runs.
#ifndef PVSLICE_BUILD_SELFTESTS_H_
#define PVSLICE_BUILD_SELFTESTS_H_

#include "absl/status/statusor.h"
#include "build/workspace.h"

namespace pvslice {

// A folder with our KVM and scheduler selftests for the workspace's series of
// Linux, and those of upstream's that cover the code which we hook into.
absl::StatusOr<Path> BuildSelftests(const Workspace& workspace);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_SELFTESTS_H_
