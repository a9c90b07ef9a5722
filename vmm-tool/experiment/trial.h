// SPDX-License-Identifier: GPL-2.0-or-later
// Runs one trial on guests that are up, and watches it from the host.
#ifndef PVSLICE_EXPERIMENT_TRIAL_H_
#define PVSLICE_EXPERIMENT_TRIAL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "experiment/fleet.h"
#include "experiment/metrics.h"

namespace pvslice {

// `guests` is the measured guest and then its neighbours. `timeout` is how much
// longer than planned any step may take.
absl::StatusOr<Observation> RunTrial(const Experiment& experiment,
                                     const Case& of, const Variant& variant,
                                     const std::vector<Guest*>& guests,
                                     const std::vector<int>& host_cpus,
                                     absl::Duration timeout, bool trace);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_TRIAL_H_
