// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/metric.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace pvslice {

Metric DescribeMetric(const std::string& name, const RunHeader& header) {
  const std::vector<Metric> known = {
      {kThroughput, header.throughput_unit, Better::kHigher},
      {"slowest_thread_throughput", header.throughput_unit, Better::kHigher},
      {"latency_p50", "µs", Better::kLower},
      {"latency_p99", "µs", Better::kLower},
      {"longest_stall", "µs", Better::kLower},
      {"total_wait", "ms per second", Better::kLower},
      {"bucket_hold", "µs", Better::kLower},
      {"longest_bucket_hold", "µs", Better::kLower},
      {"holder_preemptions", "per CPU-second", Better::kLower},
      {"user_holder_preemptions", "per CPU-second", Better::kLower},
      {"guest_holder_preemptions", "per CPU-second", Better::kLower},
      {kCpuShare, "%"},
      {kNeighbourCpuShare, "%"},
      {"neighbour_share_deficit", "points", Better::kLower, true},
      {"neighbour_throughput_per_cpu_second", "", Better::kHigher},
      {"neighbour_wakeup_p99", "µs", Better::kLower},
      {"realtime_wakeup_p99", "µs", Better::kLower},
      {"cpus_used", "CPUs"},
      {"cpus_entitled", "CPUs"},
      {"time_useful", "%", Better::kHigher},
      {"time_spinning", "%", Better::kLower},
      {"time_halted_on_holder", "%", Better::kLower},
      {"time_ipi_wait", "%", Better::kLower},
      {"time_runnable", "%"},
      {"time_idle", "%"},
  };
  int position = 0;
  for (Metric metric : known) {
    metric.position = position++;
    if (metric.name == name) return metric;
  }
  return {.name = name, .position = position};
}

std::string MetricLabel(const Metric& metric) {
  if (metric.unit.empty()) return metric.name;
  return absl::StrCat(metric.name, " (", metric.unit, ")");
}

}  // namespace pvslice
