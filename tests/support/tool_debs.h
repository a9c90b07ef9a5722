// SPDX-License-Identifier: GPL-2.0-or-later
// Our two packages, made from the build that the tests belong to.
#ifndef PVSLICE_TESTS_SUPPORT_TOOL_DEBS_H_
#define PVSLICE_TESTS_SUPPORT_TOOL_DEBS_H_

#include "support/testing.h"

namespace pvslice {

inline Path BuildFolder() { return ToolPath().parent_path().parent_path(); }

// `component` is "host" or "lab". Returns the package's file, in `folder`.
inline Path ToolDeb(const std::string& component, const Path& folder) {
  const std::string name = component + ".deb";
  OutputOf({.argv = {"cpack", "--config", BuildFolder() / "CPackConfig.cmake",
                     "-D", "CPACK_COMPONENTS_ALL=" + component, "-D",
                     "CPACK_DEBIAN_FILE_NAME=" + name, "-D",
                     "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", "-B", folder}})
      .value();
  return folder / name;
}

}  // namespace pvslice

#endif  // PVSLICE_TESTS_SUPPORT_TOOL_DEBS_H_
