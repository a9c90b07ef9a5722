// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/knobs.h"

#include <sys/mount.h>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace pvslice {
std::string KernelValue(const Path& path) {
  return std::string(absl::StripAsciiWhitespace(ReadFile(path).value_or("")));
}

absl::StatusOr<Path> DebugFile(const std::string& name,
                               const std::string& option) {
  const Path root = "/sys/kernel/debug";
  if (!Exists(root / name))
    mount("debugfs", root.c_str(), "debugfs", 0, nullptr);
  if (!Exists(root / name))
    return Failed("the workload needs a guest kernel with ", option);
  return root / name;
}

}  // namespace pvslice
