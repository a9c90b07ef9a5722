// SPDX-License-Identifier: GPL-2.0-or-later
// Which metrics a user's program may report.
#ifndef PVSLICE_RESULTS_OWN_METRIC_H_
#define PVSLICE_RESULTS_OWN_METRIC_H_

#include <map>
#include <string>

#include "absl/status/status.h"

namespace pvslice {

inline constexpr size_t kMostOwnMetrics = 64;

// One of the catalogue's quantiles, which such a program may give in our place.
bool IsLatency(const std::string& name);

// Bad input unless it may report a metric of this name.
absl::Status CheckOwnMetric(const std::string& name);

// A failure unless it may report all these.
absl::Status CheckOwnMetrics(const std::map<std::string, double>& own);

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_OWN_METRIC_H_
