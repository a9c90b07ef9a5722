// SPDX-License-Identifier: GPL-2.0-or-later
// Turns what was observed during a trial into a sample.
#ifndef PVSLICE_EXPERIMENT_METRICS_H_
#define PVSLICE_EXPERIMENT_METRICS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/json_lines.h"
#include "experiment/experiment.h"
#include "experiment/profile.h"
#include "experiment/realtime_probe.h"
#include "experiment/variant.h"
#include "results/results.h"
#include "vm/kvm_stats.h"

namespace pvslice {

struct NeighbourObservation {
  absl::Duration cpu_time;  // Within the measured guest's window.
  // Its own window is a little longer, because it starts first.
  absl::Duration own_cpu_time;
  Json result;
};

struct Observation {
  absl::Duration elapsed;  // On the host, from "begin" to "end".
  absl::Duration cpu_time;
  Counters counters;
  Json result;  // The agent's, which is not trusted.
  std::vector<NeighbourObservation> neighbours;
  std::optional<Profile> profile;
  std::optional<RealtimeObservation> realtime;
};

absl::StatusOr<Sample> MakeSample(const Case& of, const Variant& variant,
                                  int host_cpus, const Observation& seen);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_METRICS_H_
