// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/metrics.h"

#include <algorithm>

#include "base/status.h"
#include "experiment/guests.h"

namespace pvslice {
namespace {

constexpr double kNsPerUs = 1000;

void AddLatencies(const Json& result, Sample* sample) {
  for (const auto& [metric, key] : {std::pair{"latency_p50", "p50_ns"},
                                    {"latency_p99", "p99_ns"},
                                    {"longest_stall", "max_ns"}}) {
    if (result.contains(key))
      sample->metrics[metric] = Field<double>(result, key) / kNsPerUs;
  }
  for (const auto& [upper_ns, count] :
       Field<std::vector<std::pair<double, uint64_t>>>(result, "buckets")) {
    sample->latency.push_back({upper_ns / kNsPerUs, count});
  }
}

// The guest does not get to name a metric.
void AddExtras(const Observation& seen, Sample* sample) {
  const auto extra = Field<std::map<std::string, double>>(seen.result, "extra");
  for (const auto& [metric, key, divisor] :
       {std::tuple{"total_wait", "wait_ns", sample->seconds * 1e6},
        {"guest_holder_preemptions", "guest_holder_preemptions",
         absl::ToDoubleSeconds(seen.cpu_time)},
        {"bucket_hold", "bucket_hold_ns", kNsPerUs},
        {"longest_bucket_hold", "longest_bucket_hold_ns", kNsPerUs}}) {
    if (extra.contains(key)) sample->metrics[metric] = extra.at(key) / divisor;
  }
}

void AddNeighbours(const Case& of, int host_cpus, const Observation& seen,
                   Sample* sample) {
  absl::Duration cpu_time;
  absl::Duration own_cpu_time;
  double operations = 0;
  double worst_p99_ns = 0;
  for (const NeighbourObservation& neighbour : seen.neighbours) {
    cpu_time += neighbour.cpu_time;
    own_cpu_time += neighbour.own_cpu_time;
    operations += Field<double>(neighbour.result, "operations");
    worst_p99_ns =
        std::max(worst_p99_ns, Field<double>(neighbour.result, "p99_ns"));
  }
  const auto percent = [&](absl::Duration used) {
    return 100 * absl::FDivDuration(used, seen.elapsed) / host_cpus;
  };
  const double share = percent(cpu_time);
  sample->metrics["neighbour_cpu_share"] = share;
  if (own_cpu_time <= absl::ZeroDuration()) return;

  if (of.settings.neighbour == "wake") {
    sample->metrics["neighbour_wakeup_p99"] = worst_p99_ns / kNsPerUs;
  } else {
    sample->metrics["neighbour_throughput_per_cpu_second"] =
        operations / absl::ToDoubleSeconds(own_cpu_time);
  }
  // Only a neighbour that always wants the CPU can be short of it.
  if (of.settings.neighbour == "busy") {
    // Weights divide only what real-time threads leave.
    const double left =
        100 - (seen.realtime ? percent(seen.realtime->cpu_time) : 0);
    sample->metrics["neighbour_share_deficit"] =
        left * EntitlementOf(of, host_cpus).neighbours / host_cpus - share;
  }
}

}  // namespace

absl::StatusOr<Sample> MakeSample(const Case& of, const Variant& variant,
                                  int host_cpus, const Observation& seen) {
  Sample sample = {.case_name = of.name,
                   .variant = variant.name,
                   .seconds = Field<double>(seen.result, "seconds"),
                   .counters = seen.counters};
  const auto operations = Field<double>(seen.result, "operations");
  if (sample.seconds < 1e-6 || operations <= 0 ||
      seen.cpu_time <= absl::ZeroDuration()) {
    return Failed("the guest finished no operation in ",
                  absl::FormatDuration(of.settings.time),
                  "; give it a longer --time");
  }
  std::map<std::string, double>& metrics = sample.metrics;
  metrics["throughput"] = operations / sample.seconds;
  if (const auto threads = Field<std::vector<double>>(seen.result, "by_thread");
      !threads.empty()) {
    metrics["slowest_thread_throughput"] =
        *std::min_element(threads.begin(), threads.end()) / sample.seconds;
  }
  AddLatencies(seen.result, &sample);
  AddExtras(seen, &sample);
  if (seen.realtime)
    metrics["realtime_wakeup_p99"] =
        absl::ToDoubleMicroseconds(seen.realtime->wakeup_p99);

  metrics["cpus_used"] = absl::FDivDuration(seen.cpu_time, seen.elapsed);
  metrics["cpus_entitled"] = EntitlementOf(of, host_cpus).measured;
  metrics["cpu_share"] = 100 * metrics["cpus_used"] / host_cpus;
  AddNeighbours(of, host_cpus, seen, &sample);
  if (seen.profile) metrics.merge(TimeSplit(*seen.profile));

  const bool user_locks = metrics.contains("guest_holder_preemptions");
  if (user_locks && variant.pv_guest &&
      !seen.counters.contains("user_holder_preemptions"))
    return Failed(
        "the host's kernel does not read the requests of guests' threads; it "
        "needs newer patches");
  for (const auto& [name, wanted] : {std::pair{"holder_preemptions", true},
                                     {"user_holder_preemptions", user_locks}}) {
    if (!variant.pv_guest) {
      // A stock guest does not say when it holds a lock, so 0 would be a lie.
      sample.counters.erase(name);
    } else if (wanted && seen.counters.contains(name)) {
      metrics[name] = static_cast<double>(seen.counters.at(name)) /
                      absl::ToDoubleSeconds(seen.cpu_time);
    }
  }
  return sample;
}

}  // namespace pvslice
