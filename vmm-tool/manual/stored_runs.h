// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that the manual's figures come from, each a folder of docs/figures.
#ifndef PVSLICE_MANUAL_STORED_RUNS_H_
#define PVSLICE_MANUAL_STORED_RUNS_H_

#include <map>
#include <string>

#include "base/file.h"
#include "report/analysis.h"

namespace pvslice {

// The key in a stored run's environment that holds its command line.
inline constexpr const char* kCommandLine = "command_line";

// Copies results into `folder` with their metrics and `command_line`, and
// without their counters, histograms, traces and the paths of the guest's
// files.
absl::Status StoreRun(const Path& results, const std::string& command_line,
                      const Path& folder);

// By the names of their folders.
using StoredRuns = std::map<std::string, Analysis>;
absl::StatusOr<StoredRuns> ReadStoredRuns(const Path& figures);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_STORED_RUNS_H_
