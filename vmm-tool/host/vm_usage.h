// SPDX-License-Identifier: GPL-2.0-or-later
// One reading of a VM's counters, and the increase between two readings.
#ifndef PVSLICE_HOST_VM_USAGE_H_
#define PVSLICE_HOST_VM_USAGE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/cpu_controller.h"
#include "host/system_files.h"
#include "host/task.h"
#include "host/vm_scanner.h"

namespace pvslice::host {

struct VcpuTimes {
  std::string name;
  TaskTimes times;               // Its wait is the guest's steal time.
  std::optional<TaskStat> stat;  // Absent only if ReadUsage() had `earlier`.
  bool frozen = false;  // It was runnable for a whole interval, and never ran.
};

struct VmUsage {
  std::map<int, VcpuTimes> vcpus;                // By thread ID.
  std::map<std::string, Throttling> throttling;  // By cgroup with a quota.
  Counters kvm;                                  // Summed over vCPUs.

  double run_seconds() const;
  double wait_seconds() const;
};

// Those of `names` that debugfs shows, summed over the vCPUs.
Counters ReadKvmCounters(const SystemFiles& files, const VmProcess& vm,
                         const std::vector<std::string>& names);

// Leaves out whatever cannot be read, and the stat of a vCPU that has run since
// `earlier`.
VmUsage ReadUsage(const SystemFiles& files, const VmProcess& vm,
                  const std::vector<std::string>& kvm_counters,
                  const VmUsage& earlier = {});

// Covers what both readings have, so that a vCPU that came or went adds
// nothing. `live` is false for a copy, in which nothing ever moves.
VmUsage UsageBetween(const VmUsage& from, const VmUsage& to, double seconds,
                     bool live);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_VM_USAGE_H_
