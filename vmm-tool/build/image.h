// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the initramfs that guests and the lab's host boot from.
#ifndef PVSLICE_BUILD_IMAGE_H_
#define PVSLICE_BUILD_IMAGE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "build/workspace.h"

namespace pvslice {

// An initramfs with the agent as /init, and BusyBox.
absl::StatusOr<Path> BuildImage(const Workspace& workspace);

// What goes into an image besides the agent and BusyBox.
struct Recipe {
  // Debian's, and patterns for the files of theirs that a guest needs.
  std::vector<std::string> packages;
  std::vector<std::string> keep;
  std::vector<std::string> drop;
  // From a path in the image to a file here. Those in "bin/" are programs.
  std::map<std::string, Path> files;

  bool operator==(const Recipe&) const = default;
};

// `name` is the artifact's. With the user's `initrd`, the image holds that too,
// and must be booted with kInitBesideOwnInitrd as rdinit.
absl::StatusOr<Path> BuildImageOf(const Workspace& workspace,
                                  const std::string& name, Recipe recipe,
                                  const Path& initrd = {});

inline constexpr const char* kInitBesideOwnInitrd = "/.pvslice/start";

}  // namespace pvslice

#endif  // PVSLICE_BUILD_IMAGE_H_
