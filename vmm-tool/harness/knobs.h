// SPDX-License-Identifier: GPL-2.0-or-later
// The guest kernel's switches and counters that workloads use.
#ifndef PVSLICE_HARNESS_KNOBS_H_
#define PVSLICE_HARNESS_KNOBS_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice {

// A file in /proc or /sys, without its newline; empty if there is none.
std::string KernelValue(const Path& path);

// A file in debugfs, which is mounted if need be. If the file is missing, the
// error says that the kernel lacks `option`.
absl::StatusOr<Path> DebugFile(const std::string& name,
                               const std::string& option);

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_KNOBS_H_
