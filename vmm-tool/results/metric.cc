// SPDX-License-Identifier: GPL-2.0-or-later
#include "results/metric.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"

namespace pvslice {
namespace {

// In the order of display. `rate` is the unit of the run's throughput.
std::vector<Metric> Catalogue(const std::string& rate) {
  using enum Better;
  constexpr bool kDiagnostic = true;
  return {
      {kThroughput, rate, kHigher, "throughput"},
      {kOfferedRate, rate, kNeither, "the offered rate", kDiagnostic},
      {"slowest_thread_throughput", rate, kHigher,
       "the slowest thread's throughput"},
      {"latency_p50", "µs", kLower, "median latency"},
      {kLatencyP99, "µs", kLower, "p99"},
      {"latency_p999", "µs", kLower, "p99.9"},
      {"longest_stall", "µs", kLower, "the longest wait"},
      {"generator_late_p99", "µs", kLower, "the load generator's p99 lateness",
       kDiagnostic},
      {"total_wait", "ms per second", kLower, "the total wait"},
      {"bucket_hold", "µs", kLower, "the mean hold of a futex bucket"},
      {"longest_bucket_hold", "µs", kLower,
       "the longest hold of a futex bucket"},
      {"holder_preemptions", "per CPU-second", kLower,
       "preemption of lock holders"},
      {"user_holder_preemptions", "per CPU-second", kLower,
       "preemption of user-space lock holders"},
      {"guest_holder_preemptions", "per CPU-second", kLower,
       "the guest's own preemption of lock holders"},
      {kCpuShare, "%", kNeither, "the CPU share", kDiagnostic},
      {kNeighbourCpuShare, "%", kNeither, "the neighbour's CPU share",
       kDiagnostic},
      {.name = "neighbour_share_deficit",
       .unit = "points",
       .better = kLower,
       .title = "the neighbour's shortfall from its share",
       .by_difference = true},
      {kNeighbourWork, "", kHigher, "the neighbour's work per CPU-second"},
      {"neighbour_wakeup_p99", "µs", kLower, "the neighbour's p99 wake-up"},
      {"realtime_wakeup_p99", "µs", kLower,
       "the real-time threads' p99 wake-up"},
      {"cpus_used", "CPUs", kNeither, "CPU use", kDiagnostic},
      {"cpus_entitled", "CPUs", kNeither, "the CPU entitlement", kDiagnostic},
      {"time_useful", "%", kHigher, "useful time", kDiagnostic},
      {"time_spinning", "%", kLower, "time spent spinning", kDiagnostic},
      {"time_halted_on_holder", "%", kLower, "time halted on a lock holder",
       kDiagnostic},
      {"time_ipi_wait", "%", kLower, "time waiting for an IPI", kDiagnostic},
      {"time_runnable", "%", kNeither, "time waiting for a CPU", kDiagnostic},
      {"time_idle", "%", kNeither, "idle time", kDiagnostic},
      {"tail_client_late", "µs", kLower, "a slow request's wait to be sent",
       kDiagnostic},
      {"tail_vhost_waits", "µs", kLower,
       "a slow request's wait for vhost to run", kDiagnostic},
      {"tail_vcpu_waits", "µs", kLower,
       "a slow request's wait for a vCPU to run", kDiagnostic},
      {"tail_guest_runs", "µs", kNeither, "a slow request's time in the guest",
       kDiagnostic},
      {"tail_vhost_runs", "µs", kNeither, "a slow request's time in vhost",
       kDiagnostic},
      {"tail_asleep", "µs", kNeither,
       "a slow request's time while the VM slept", kDiagnostic},
  };
}

void ApplyDeclaration(const MetricDeclaration& declared, Metric& metric) {
  if (!declared.unit.empty()) metric.unit = declared.unit;
  if (!declared.title.empty()) metric.title = declared.title;
  for (const Better better : {Better::kHigher, Better::kLower}) {
    if (absl::EqualsIgnoreCase(declared.better, BetterAsText(better))) {
      metric.better = better;
    }
  }
}

}  // namespace

bool IsCatalogued(const std::string& name) {
  const std::vector<Metric> catalogue = Catalogue("");
  return std::any_of(catalogue.begin(), catalogue.end(),
                     [&](const Metric& metric) { return metric.name == name; });
}

Metric DescribeMetric(const std::string& name, const RunHeader& header) {
  // What a run declares is what it is about, so that comes first.
  const std::vector<MetricDeclaration>& declarations = header.metrics;
  Metric metric = {.name = name, .title = name};
  auto position = static_cast<int>(declarations.size());
  for (const Metric& entry : Catalogue(header.throughput_unit)) {
    if (entry.name == name) {
      metric = entry;
      break;
    }
    ++position;
  }
  metric.position = position;
  for (size_t i = 0; i < declarations.size(); ++i) {
    if (declarations[i].name != name) continue;
    ApplyDeclaration(declarations[i], metric);
    metric.position = static_cast<int>(i);
  }
  return metric;
}

std::string BetterAsText(Better better) {
  if (better == Better::kNeither) return "";
  return better == Better::kHigher ? "higher" : "lower";
}

}  // namespace pvslice
