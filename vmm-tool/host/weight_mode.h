// SPDX-License-Identifier: GPL-2.0-or-later
// How the kernel spreads a cgroup's weight over its threads: cgroup_mode, in
// kernel/sched/fair.c.
#ifndef PVSLICE_HOST_WEIGHT_MODE_H_
#define PVSLICE_HOST_WEIGHT_MODE_H_

#include "host/system_files.h"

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

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_WEIGHT_MODE_H_
