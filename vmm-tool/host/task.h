// SPDX-License-Identifier: GPL-2.0-or-later
// What /proc says of one process or thread. A task is named by its folder:
// "proc/4700/task/4711".
#ifndef PVSLICE_HOST_TASK_H_
#define PVSLICE_HOST_TASK_H_

#include <cstdint>
#include <optional>
#include <string>

#include "host/cpu_mask.h"
#include "host/system_files.h"

namespace pvslice::host {

inline constexpr double kTicksPerSecond = 100;

std::string TaskFolder(int pid, int tid);

struct TaskStat {
  std::string command;
  bool runnable = false;
  bool blocked = false;  // In state D, which is usually a wait for a disk.
  uint64_t major_faults = 0;
  uint64_t run_ticks = 0;
  int nice = 0;
  uint64_t start_ticks = 0;  // Since boot.
  int last_cpu = -1;
  int policy = 0;           // SCHED_*.
  uint64_t disk_ticks = 0;  // Waiting for one; it needs delay accounting.
  uint64_t guest_ticks = 0;

  bool realtime() const;
};

TaskStat ReadTaskStat(const SystemFiles& files, const std::string& task);

// Tells a process from a later one of the same pid. Absent if it has ended.
std::optional<uint64_t> ReadStartTicks(const SystemFiles& files, int pid);

struct TaskTimes {
  uint64_t run_ns = 0;
  uint64_t wait_ns = 0;  // The kernel adds a wait only when it ends.
  uint64_t turns = 0;    // How often it was given a CPU.
};

std::optional<TaskTimes> ReadTaskTimes(const SystemFiles& files,
                                       const std::string& task);

// In seconds, since the task started. It needs kernel.sched_schedstats=1.
std::optional<double> ReadLongestWait(const SystemFiles& files,
                                      const std::string& task);

// The kernel has already narrowed this to the cpuset. Empty if unknown.
CpuMask ReadAffinity(const SystemFiles& files, const std::string& task);

// Whether a vCPU is asleep as the kernel's penalty for a split lock.
bool SleepsForSplitLock(const SystemFiles& files, const std::string& task);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_TASK_H_
