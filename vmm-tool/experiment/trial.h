// SPDX-License-Identifier: GPL-2.0-or-later
// Runs one trial on guests that are up, and watches it from the host.
#ifndef PVSLICE_EXPERIMENT_TRIAL_H_
#define PVSLICE_EXPERIMENT_TRIAL_H_

#include "experiment/fleet.h"
#include "experiment/host_process.h"
#include "experiment/metrics.h"
#include "scheduler/scheduler.h"

namespace pvslice {

struct TrialSpec {
  const Experiment* experiment = nullptr;
  Case of;
  Variant variant;
  std::vector<Guest*> guests;  // By seat.
  std::vector<int> host_cpus;
  absl::Duration timeout;  // How much longer than planned any step may take.
  uint64_t seed = 0;
  bool trace = false;
  HostProcess* host_process = nullptr;         // If the case has one.
  const host::Scheduler* scheduler = nullptr;  // If the variant has it.
};

absl::StatusOr<Observation> RunTrial(const TrialSpec& trial);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_TRIAL_H_
