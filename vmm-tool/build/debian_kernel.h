// SPDX-License-Identifier: GPL-2.0-or-later
// Debian's own binary kernels, with the few modules that the lab needs.
#ifndef PVSLICE_BUILD_DEBIAN_KERNEL_H_
#define PVSLICE_BUILD_DEBIAN_KERNEL_H_

#include <map>
#include <string>
#include <vector>

#include "build/debian.h"
#include "build/workspace.h"

namespace pvslice {

struct KernelPackages {
  std::string release;  // As in `uname -r`.
  std::vector<DebianPackage> packages;
};

// The newest kernel of the workspace's series.
absl::StatusOr<KernelPackages> DebianKernelPackages(const Workspace& workspace);

// That kernel, laid out as BuildKernel() lays out ours.
absl::StatusOr<Path> UnpackDebianKernel(const Workspace& workspace);

// For Recipe::files: the drivers that the agent has to load, in the order of
// their names, on the kernel in this folder. Ours have theirs built in.
enum class KernelRole { kGuest, kLabHost };
absl::StatusOr<std::map<std::string, Path>> BootModules(const Path& kernel,
                                                        KernelRole role);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_DEBIAN_KERNEL_H_
