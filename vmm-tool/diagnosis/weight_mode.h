// SPDX-License-Identifier: GPL-2.0-or-later
// How the kernel spreads a cgroup's weight over its threads: cgroup_mode, in
// kernel/sched/fair.c.
#ifndef PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_
#define PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_

#include <string>

#include "diagnosis/survey.h"

namespace pvslice::host {

// How many times the weight counts.
enum class WeightMode {
  kSmp,     // Once. The only mode before Linux 7.3.
  kUp,      // Once on each CPU where the cgroup runs.
  kConcur,  // For each runnable thread, up to the CPUs of its cpuset.
  kMax,     // For each CPU of its cpuset.
  kTasks,   // For each runnable thread.
};

WeightMode ReadWeightMode(const SystemFiles& files);

// For a cgroup with so many runnable vCPUs, which are allowed so many CPUs.
double TimesCounted(WeightMode mode, const Survey& survey,
                    const std::string& cgroup, double vcpus, double cpus);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_
