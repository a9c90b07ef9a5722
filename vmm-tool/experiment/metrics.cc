// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/metrics.h"

#include <algorithm>
#include <cmath>

#include "base/printable.h"
#include "base/status.h"
#include "experiment/guests.h"
#include "results/metric.h"
#include "results/own_metric.h"

namespace pvslice {
namespace {

constexpr double kNsPerUs = 1000;
constexpr std::array<std::pair<const char*, double>, 4> kQuantiles = {
    {{"latency_p50", 0.5},
     {"latency_p99", 0.99},
     {"latency_p999", 0.999},
     {"longest_stall", 1}}};

void AddLatencies(const Histogram& latency, Sample* sample) {
  if (latency.count() == 0) return;
  for (const auto& [metric, fraction] : kQuantiles)
    sample->metrics[metric] = latency.QuantileNs(fraction) / kNsPerUs;
  for (const auto& [upper_ns, count] : latency.Buckets())
    sample->latency.push_back(
        {static_cast<double>(upper_ns) / kNsPerUs, count});
}

absl::Status AddOwnMetrics(const std::map<std::string, double>& own,
                           Sample* sample) {
  RETURN_IF_ERROR(CheckOwnMetrics(own));
  for (const auto& [name, value] : own) {
    if (!IsLatency(name)) continue;
    // Ours are of whole runs of the command, and must not pass for more of
    // theirs.
    std::erase_if(sample->metrics,
                  [](const auto& ours) { return IsLatency(ours.first); });
    sample->latency.clear();
  }
  for (const auto& [name, value] : own) sample->metrics[name] = value;
  return absl::OkStatus();
}

// What the measured guests say of themselves.
absl::Status AddReports(const Experiment& experiment, const Reports& reports,
                        Sample* sample) {
  std::map<std::string, double>& metrics = sample->metrics;
  Histogram latency;
  for (const event::Result& result : reports.measured) {
    metrics["throughput"] += result.operations / result.seconds;
    latency.Merge(result.latency);
  }
  AddLatencies(latency, sample);
  const event::Result& first = reports.measured.front();
  if (!first.by_thread.empty())
    metrics["slowest_thread_throughput"] =
        static_cast<double>(std::ranges::min(first.by_thread)) / first.seconds;
  // The guest does not get to name a metric, unless the user has asked it to.
  for (const std::string& name : experiment.workload->reported) {
    if (first.metrics.contains(name)) metrics[name] = first.metrics.at(name);
  }
  if (experiment.workload->conclude != nullptr)
    experiment.workload->conclude(reports, &metrics);
  if (experiment.workload->users_programs)
    sample->output = first.output.substr(
        first.output.size() - std::min(first.output.size(), kMostOutputBytes));
  if (metrics.contains("generator_late_p99") &&
      metrics["generator_late_p99"] > metrics["latency_p99"] / 2) {
    sample->warnings.emplace_back(
        "The load generator's own delay was more than half of the p99 latency; "
        "lower the rate, or give it more client_cpus.");
  }
  return experiment.programs.json_metrics ? AddOwnMetrics(first.metrics, sample)
                                          : absl::OkStatus();
}

void AddNeighbours(const Case& of, int host_cpus, const Observation& seen,
                   Sample* sample) {
  absl::Duration cpu_time;
  absl::Duration own_cpu_time;
  double operations = 0;
  double worst_p99_ns = 0;
  for (size_t seat = 1 + of.crowd.peers; seat < seen.guests.size(); ++seat) {
    const GuestObservation& neighbour = seen.guests[seat];
    cpu_time += neighbour.cpu_time;
    own_cpu_time += neighbour.own_cpu_time;
    operations += neighbour.result.operations;
    worst_p99_ns =
        std::max(worst_p99_ns, neighbour.result.latency.QuantileNs(0.99));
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
    sample->metrics[kNeighbourWork] =
        operations / absl::ToDoubleSeconds(own_cpu_time);
  }
  // Only a neighbour that always wants the CPU can be short of it.
  if (of.settings.neighbour == "busy" && HasEntitlement(of)) {
    // Weights divide only what real-time threads leave.
    const double left =
        100 - (seen.realtime ? percent(seen.realtime->cpu_time) : 0);
    sample->metrics["neighbour_share_deficit"] =
        left * EntitlementOf(of, host_cpus).neighbours / host_cpus - share;
  }
}

void AddHolderPreemptions(const Variant& variant, absl::Duration cpu_time,
                          Sample* sample) {
  const bool user_locks = sample->metrics.contains("guest_holder_preemptions");
  for (const auto& [name, wanted] : {std::pair{"holder_preemptions", true},
                                     {"user_holder_preemptions", user_locks}}) {
    if (!variant.pv_guest) {
      // A stock guest does not say when it holds a lock, so 0 would be a lie.
      sample->counters.erase(name);
    } else if (wanted && sample->counters.contains(name)) {
      sample->metrics[name] = static_cast<double>(sample->counters.at(name)) /
                              absl::ToDoubleSeconds(cpu_time);
    }
  }
}

}  // namespace

absl::StatusOr<Sample> MakeSample(const Experiment& experiment, const Case& of,
                                  const Variant& variant,
                                  const Observation& seen) {
  Reports reports;
  absl::Duration throttled;
  bool idle = false;
  for (int seat = 0; seat < std::ssize(seen.guests); ++seat) {
    const GuestObservation& guest = seen.guests[seat];
    const bool measured = seat <= of.crowd.peers;
    (measured ? reports.measured : reports.neighbours).push_back(guest.result);
    if (!measured) continue;
    reports.cpu_time += guest.cpu_time;
    throttled += guest.throttled;
    idle |= guest.result.seconds < 1e-6 || guest.result.operations <= 0;
  }
  if (idle ||
      (reports.cpu_time <= absl::ZeroDuration() && !experiment.served())) {
    return absl::OutOfRangeError(absl::StrCat(
        "the guest finished no operation in ",
        absl::FormatDuration(of.settings.time), "; give it a longer --time"));
  }
  Sample sample = {.case_name = of.name,
                   .variant = variant.name,
                   .seconds = reports.measured.front().seconds,
                   .counters = seen.counters};
  RETURN_IF_ERROR(AddReports(experiment, reports, &sample));
  std::map<std::string, double>& metrics = sample.metrics;
  if (seen.realtime)
    metrics["realtime_wakeup_p99"] =
        absl::ToDoubleMicroseconds(seen.realtime->wakeup_p99);
  if (seen.host_wakeups.count() > 0)
    metrics["host_wakeup_p99"] = seen.host_wakeups.QuantileNs(0.99) / kNsPerUs;
  if (of.settings.quota > 0)
    metrics["throttled"] = 1000 * absl::FDivDuration(throttled, seen.elapsed);
  metrics["cpus_used"] = absl::FDivDuration(reports.cpu_time, seen.elapsed);
  if (HasEntitlement(of))
    metrics["cpus_entitled"] = EntitlementOf(of, experiment.host_cpus).measured;
  metrics["cpu_share"] = 100 * metrics["cpus_used"] / experiment.host_cpus;
  AddNeighbours(of, experiment.host_cpus, seen, &sample);
  if (seen.profile) metrics.merge(TimeSplit(*seen.profile));
  metrics.merge(TailSplit(seen.slow_requests));
  AddHolderPreemptions(variant, reports.cpu_time, &sample);
  std::erase_if(metrics,
                [](const auto& one) { return !std::isfinite(one.second); });
  return sample;
}

}  // namespace pvslice
