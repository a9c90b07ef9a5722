// SPDX-License-Identifier: GPL-2.0-or-later
// Patch queues: new files as an overlay, and hooks as numbered patches.
#ifndef PVSLICE_BUILD_QUEUE_H_
#define PVSLICE_BUILD_QUEUE_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "build/digest.h"

namespace pvslice {

struct Queue {
  std::string name;
  Path patches;  // Holds `series`.
  Path files;
  Path series_files;  // Those that differ from one series to the next, if any.
};

// From each path in the tree to the file of the queue's that goes there.
absl::StatusOr<std::map<std::string, Path>> ReadOverlay(const Queue& queue);
absl::Status CopyOverlay(const Queue& queue, const Path& tree);

// The patches that `series` lists, in order. It may have blank lines and
// comments.
absl::StatusOr<std::vector<Path>> ReadSeries(const Queue& queue);

// Adds the paths in the tree that `patch` changes.
absl::Status AddTouchedFiles(const Path& patch, std::set<std::string>* names);

absl::Status AddToDigest(const std::vector<Queue>& queues, Digest* digest);

// Makes `tree` the upstream source plus `queues`, whichever queues it had
// before. Only files whose content changes are written, so that a build stays
// incremental. None is if a patch does not apply, and the error names each hunk
// that fails. `originals` keeps upstream's version of every file that was ever
// changed.
absl::Status ApplyQueues(const std::vector<Queue>& queues, const Path& tree,
                         const Path& originals);
// The folder in `originals` that has those versions, at their paths.
inline Path UpstreamsVersions(const Path& originals) {
  return originals / "present";
}

}  // namespace pvslice

#endif  // PVSLICE_BUILD_QUEUE_H_
