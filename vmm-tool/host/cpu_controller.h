// SPDX-License-Identifier: GPL-2.0-or-later
// The cgroup CPU controller, read alike under v1 and v2. A cgroup is named by
// its folder: "sys/fs/cgroup/machine.slice".
#ifndef PVSLICE_HOST_CPU_CONTROLLER_H_
#define PVSLICE_HOST_CPU_CONTROLLER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/system_files.h"

namespace pvslice::host {

struct CgroupMounts {
  std::string v1_cpu;
  std::string v2;
};

CgroupMounts FindCgroupMounts(const SystemFiles& files);

// The cgroups that govern the CPU time of a task, such as "proc/7/task/9": its
// own first, then each ancestor.
std::vector<std::string> CpuCgroupsOf(const SystemFiles& files,
                                      const CgroupMounts& mounts,
                                      const std::string& task);

// A value, and the file in which to change it.
struct CpuSetting {
  double value = 0;
  std::string file;
};

// In CPUs. Absent if there is no limit.
std::optional<CpuSetting> ReadQuota(const SystemFiles& files,
                                    const std::string& cgroup);
std::optional<CpuSetting> ReadWeight(const SystemFiles& files,
                                     const std::string& cgroup);

struct Throttling {
  uint64_t periods = 0;
  uint64_t throttled_periods = 0;
  uint64_t throttled_ns = 0;  // Summed over CPUs.

  // Of the periods in which the cgroup ran.
  double fraction() const;
};

// Our sched_ext scheduler enforces limits itself, and counts in this map.
inline constexpr const char* kPinnedLimits = "sys/fs/bpf/pvslice_limits";
Throttling ReadSchedulerThrottling(int limits, const Path& cgroup);

// The kernel's counts and that scheduler's together.
std::optional<Throttling> ReadThrottling(const SystemFiles& files,
                                         const std::string& cgroup);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_CPU_CONTROLLER_H_
