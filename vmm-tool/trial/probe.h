// SPDX-License-Identifier: GPL-2.0-or-later
// The user's own program, which measures what the VM's clients feel.
#ifndef PVSLICE_TRIAL_PROBE_H_
#define PVSLICE_TRIAL_PROBE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace pvslice::host {

// How long one run of it takes, in µs.
inline constexpr const char* kProbeTime = "probe_time";

struct ProbeResult {
  std::map<std::string, double> metrics;  // Each is the median of the runs.
  std::string output;                     // The end of the last run's.
};

// Runs it again and again for `time`, and at least once. If its last line
// begins with "{", that is a JSON object of further metrics. A run that fails,
// or takes longer than `timeout`, is an error.
absl::StatusOr<ProbeResult> RunProbe(const std::vector<std::string>& argv,
                                     absl::Duration time,
                                     absl::Duration timeout);

}  // namespace pvslice::host

#endif  // PVSLICE_TRIAL_PROBE_H_
