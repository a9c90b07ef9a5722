// SPDX-License-Identifier: GPL-2.0-or-later
// The host while a plan runs on it: its switches, cgroups and guests.
#ifndef PVSLICE_EXPERIMENT_BENCH_H_
#define PVSLICE_EXPERIMENT_BENCH_H_

#include <memory>

#include "experiment/fleet.h"
#include "experiment/metrics.h"
#include "experiment/switches.h"

namespace pvslice {

struct BenchOptions {
  GuestFiles files;
  Path logs;
  absl::Duration timeout;  // How much longer than planned a step may take.
};

// The first CPUs that we may use are the guests', and the next their clients'.
std::vector<int> GuestCpus(const Experiment& experiment);
std::vector<int> ClientCpus(const Experiment& experiment);

class Bench {
 public:
  Bench(const Experiment* experiment, const BenchOptions& options,
        HostSwitches* switches, const Cgroup* root);

  // Boots and rehearses whichever guests are new, and then runs one trial.
  absl::StatusOr<Observation> Observe(const Case& of, const Variant& variant,
                                      uint64_t seed, bool trace);
  // Ends every guest.
  void Clear() { fleet_.Dismiss(); }

 private:
  const Experiment* experiment_;
  HostSwitches* switches_;
  absl::Duration timeout_;
  std::vector<int> cpus_;
  Fleet fleet_;
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_BENCH_H_
