// SPDX-License-Identifier: GPL-2.0-or-later
// Follows every VM's contention from one refresh to the next.
#ifndef PVSLICE_MONITORING_TOP_H_
#define PVSLICE_MONITORING_TOP_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "host/system_files.h"
#include "host/vm_scanner.h"
#include "host/vm_usage.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {

// Over one interval. CPU and wait are summed over vCPUs: 100 is one CPU.
struct TopRates {
  double seconds = 0;
  double cpu_percent = 0;
  double wait_percent = 0;
  double throttled_percent = 0;  // Of periods, in the worst-hit cgroup.
  std::map<std::string, double> per_second;
  std::optional<double> p99_wait;  // In seconds; absent if none was traced.
};

struct TopRow {
  std::string name;
  int pid = 0;
  size_t vcpus = 0;
  VmUsage totals;
  std::optional<TopRates> rates;  // Absent when first seen.
  // Whether the host offers each to this VM; absent if that is unknown. Only
  // kEverything reads it.
  std::map<std::string, bool> mechanisms;
  std::optional<double> longest_stall;  // In seconds, since it started.
  double frozen_seconds = 0;  // For how long a runnable vCPU has not run.
  // Empty if it has none. Names repeat, and these do not.
  std::string id;
  std::string uuid;
  std::optional<VmWaits> traced;  // Since the tracer first saw it.
};

// Each reads more files than the one before.
enum class TopDetail { kTable, kCounters, kEverything };

class Top {
 public:
  // Without a tracer, the rows have sums of waits but no tail.
  Top(const SystemFiles& files, TopDetail detail, WaitTracer* tracer = nullptr);

  // The VMs that wait most come first. The result lasts until the next refresh.
  const std::vector<TopRow>& Refresh(absl::Duration now);

 private:
  const SystemFiles& files_;
  TopDetail detail_;
  WaitTracer* tracer_;
  VmScanner scanner_;
  std::vector<std::string> counters_;
  absl::Duration refreshed_;
  double uptime_ = 0;
  std::vector<TopRow> rows_;
};

// At most `most_lines` lines, if that is positive.
std::string TopAsText(const std::vector<TopRow>& rows, int most_lines = 0);
// One line for each VM.
std::string TopAsJson(const std::vector<TopRow>& rows, absl::Time time);

}  // namespace pvslice::host

#endif  // PVSLICE_MONITORING_TOP_H_
