// SPDX-License-Identifier: GPL-2.0-or-later
// Runs git without the user's settings, which would change the patches' text.
#ifndef PVSLICE_BUILD_GIT_H_
#define PVSLICE_BUILD_GIT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice {

// The lines of its output that are not empty.
absl::StatusOr<std::vector<std::string>> Git(
    const Path& tree, std::vector<std::string> arguments);

// Makes `tree` a repository, whose first commit is all that it holds.
absl::Status CommitUpstream(const Path& tree);

absl::Status CommitAll(const Path& tree, const std::string& subject);

// Commits a queue's patch, with the fuzz that a build allows.
absl::Status CommitPatch(const Path& tree, const Path& patch);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_GIT_H_
