// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that docs/figures/runs.toml asks for.
#ifndef PVSLICE_MANUAL_RUN_LIST_H_
#define PVSLICE_MANUAL_RUN_LIST_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice {

// Few enough that renewing all of them stays a routine.
inline constexpr size_t kMostListedRuns = 24;

struct ListedRun {
  std::string name;                    // Also its folder.
  std::vector<std::string> arguments;  // For `pvslice run`.
};

// `figures` is the folder of runs.toml. The runs are in the file's order.
absl::StatusOr<std::vector<ListedRun>> ReadRunList(const Path& figures);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_RUN_LIST_H_
