// SPDX-License-Identifier: GPL-2.0-or-later
// The user's disk or initrd, as the root that the user's commands run in.
#ifndef PVSLICE_HARNESS_OWN_ROOT_H_
#define PVSLICE_HARNESS_OWN_ROOT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/file.h"

namespace pvslice {

// What follows `name=` on the kernel's command line; empty for a bare `name`.
std::optional<std::string> KernelParameter(const std::string& name);

// Mounts it, with /proc, /sys and /dev inside. Without one, does nothing.
absl::Status MountOwnRoot();

// From either, once it is mounted. Those that are built in or missing fail
// harmlessly.
void LoadOwnDrivers(const std::vector<std::string>& modules);

// The disk if there is one, or else the initrd; otherwise empty.
Path OwnRoot();

// For ProcessSpec::prepare. An empty `root` changes nothing.
bool EnterRoot(const Path& root);

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_OWN_ROOT_H_
