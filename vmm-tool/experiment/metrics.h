// SPDX-License-Identifier: GPL-2.0-or-later
// Turns what was observed during a trial into a sample.
#ifndef PVSLICE_EXPERIMENT_METRICS_H_
#define PVSLICE_EXPERIMENT_METRICS_H_

#include <optional>
#include <vector>

#include "base/counters.h"
#include "experiment/experiment.h"
#include "experiment/realtime_probe.h"
#include "experiment/variant.h"
#include "tracing/profile.h"
#include "tracing/request_path.h"

namespace pvslice {

struct GuestObservation {
  absl::Duration cpu_time;  // Within the first guest's window.
  // Within its own, which is a little longer if it started earlier.
  absl::Duration own_cpu_time;
  event::Result result;      // Not trusted.
  absl::Duration throttled;  // Within the first guest's window.
};

struct Observation {
  absl::Duration elapsed;  // On the host, from Begin to End.
  Counters counters;
  std::vector<GuestObservation> guests;  // By seat.
  std::optional<Profile> profile;
  std::vector<RequestPath> slow_requests;
  std::optional<RealtimeObservation> realtime;
  Histogram host_wakeups;  // How late each was, with `host_process`.
  int boot = 0;            // The first guest's; see Guest.
};

// Out of range if a measured guest finished no operation.
absl::StatusOr<Sample> MakeSample(const Experiment& experiment, const Case& of,
                                  const Variant& variant,
                                  const Observation& seen);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_METRICS_H_
