// SPDX-License-Identifier: GPL-2.0-or-later
// Upstream source trees, from Debian's archive or from the user.
#ifndef PVSLICE_BUILD_SOURCE_H_
#define PVSLICE_BUILD_SOURCE_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "build/debian.h"
#include "build/queue.h"
#include "build/workspace.h"

namespace pvslice {

// One series of one upstream project, and our queues for it.
struct Upstream {
  std::string name;    // "linux".
  std::string series;  // "7.3".
  DebianPackage package;
  Path named;  // The user's tarball or tree, which is never written to.
  std::vector<Queue> queues;
};

// That of the workspace's flavour.
Upstream Linux(const Workspace& workspace);
// The series whose queues are nearest to a tree or tarball of Linux. For
// anything else it is the default, and Unpack() says what is wrong.
std::string LinuxSeriesFor(const Path& source);
// Only the first series has the lab's emulation.
inline constexpr std::array<const char*, 2> kQemuSeries = {"10.0", "11.1"};
Upstream Qemu(const Workspace& workspace,
              const std::string& series = kQemuSeries[0]);
Upstream Libvirt(const Workspace& workspace);
Upstream Bochs(const Workspace& workspace);
// Every series of each of those.
std::vector<Upstream> AllUpstreams(const Workspace& workspace);

// Changes when the source does, downloading it if need be.
absl::StatusOr<Digest> SourceDigest(const Workspace& workspace,
                                    const Upstream& upstream);

// Changes when the source or one of its queues does.
absl::StatusOr<Digest> PatchedDigest(const Workspace& workspace,
                                     const Upstream& upstream);

// Puts the unpatched source into the new folder `tree`.
absl::Status Unpack(const Workspace& workspace, const Upstream& upstream,
                    const Path& tree);

// A source tree in the cache that outlives a build, with the queues applied.
struct WorkTree {
  Path folder;  // Emptied when the source changes; objects may go here.
  Path source;  // Inside `folder`.
  Fd lock;
};
absl::StatusOr<WorkTree> OpenWorkTree(const Workspace& workspace,
                                      const Upstream& upstream,
                                      const std::string& name);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_SOURCE_H_
