// SPDX-License-Identifier: GPL-2.0-or-later
// The host while a plan runs on it: its switches, cgroups and guests.
#ifndef PVSLICE_EXPERIMENT_BENCH_H_
#define PVSLICE_EXPERIMENT_BENCH_H_

#include <memory>

#include "control/switches.h"
#include "experiment/cpu_layout.h"
#include "experiment/fleet.h"
#include "experiment/host_process.h"
#include "experiment/metrics.h"
#include "scheduler/scheduler.h"

namespace pvslice {

struct BenchOptions {
  GuestFiles files;
  Path logs;
  absl::Duration timeout;  // How much longer than planned a step may take.
};

class Bench {
 public:
  Bench(const Experiment* experiment, const CpuLayout& cpus,
        const BenchOptions& options, host::HostSwitches* switches,
        const Cgroup* root);

  // Boots and rehearses whichever guests are new, and then runs one trial.
  absl::StatusOr<Observation> Observe(const Case& of, const Variant& variant,
                                      uint64_t seed, bool trace);
  // Ends every guest.
  void Clear() { fleet_.Dismiss(); }
  // The next trials get fresh boots of the guests that run the workload.
  void Reboot() { fleet_.DismissWorkers(); }

 private:
  // Has our sched_ext scheduler running if the variant has it, and otherwise
  // not.
  absl::Status ChooseScheduler(const Variant& variant);

  const Experiment* experiment_;
  host::HostSwitches* switches_;
  absl::Duration timeout_;
  std::vector<int> cpus_;
  Path load_program_;
  Fleet fleet_;
  std::optional<host::SystemFiles> files_;
  std::unique_ptr<host::Scheduler> scheduler_;  // Once a variant needs it.
  std::optional<HostProcess> host_process_;     // Once a case needs it.
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_BENCH_H_
