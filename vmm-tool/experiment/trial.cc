// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/trial.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/status.h"
#include "experiment/realtime_probe.h"
#include "experiment/tracer.h"

namespace pvslice {
namespace {

Json RunRequest(const Experiment& experiment, const Settings& settings,
                const Variant& variant) {
  return {{"op", "run"},
          {"workload", experiment.workload},
          {"threads", settings.threads},
          {"producers", settings.producers},
          {"consumers", settings.consumers},
          {"size", settings.size},
          {"in_flight", settings.in_flight},
          {"rate", settings.rate},
          {"abuse", settings.abuse},
          {"user_lock", variant.user_lock},
          {"wake_q", variant.wake_q},
          {"command", experiment.command},
          {"warmup", absl::ToDoubleSeconds(settings.warmup)},
          {"time", absl::ToDoubleSeconds(settings.time)}};
}

// With no time set, it runs until it is told to stop.
Json NeighbourRequest(const Experiment& experiment, const Settings& settings,
                      const Variant& variant, int threads) {
  Json request = RunRequest(experiment, settings,
                            settings.neighbour == "copy" ? variant : Variant());
  request["warmup"] = 0;
  request["time"] = 0;
  if (settings.neighbour != "copy") request["workload"] = settings.neighbour;
  if (settings.neighbour != "copy" || threads < settings.cpus)
    request["threads"] = threads;
  return request;
}

absl::Status Place(const Case& of, const std::vector<Guest*>& guests,
                   const std::vector<int>& host_cpus) {
  const Settings& settings = of.settings;
  for (int seat = 0; seat < std::ssize(guests); ++seat) {
    std::vector<int> cpus = host_cpus;
    std::rotate(
        cpus.begin(),
        cpus.begin() + FirstCpu(of, seat, static_cast<int>(cpus.size())),
        cpus.end());
    RETURN_IF_ERROR(
        guests[seat]->vm->PlaceVcpus(cpus, settings.placement == "pinned"));
    RETURN_IF_ERROR(
        seat == 0
            ? guests[seat]->cgroup.SetLimits(settings.weight, settings.quota)
            : guests[seat]->cgroup.SetLimits(settings.neighbour_weight, 0));
  }
  return absl::OkStatus();
}

struct Snapshot {
  absl::Duration at;
  std::vector<absl::Duration> cpu_times;  // By seat.
  Counters counters;
};

absl::StatusOr<Snapshot> TakeSnapshot(const std::vector<Guest*>& guests) {
  Snapshot snapshot = {.at = MonotonicNow()};
  for (const Guest* guest : guests) {
    ASSIGN_OR_RETURN(snapshot.cpu_times.emplace_back(),
                     guest->cgroup.CpuTime());
  }
  ASSIGN_OR_RETURN(snapshot.counters, guests.front()->stats.Read());
  return snapshot;
}

absl::StatusOr<TracedThreads> ThreadsOf(const std::vector<Guest*>& guests,
                                        absl::Duration timeout) {
  Guest& measured = *guests.front();
  if (!measured.wait_loops) {
    RETURN_IF_ERROR(measured.vm->Send({{"op", "symbols"}}));
    ASSIGN_OR_RETURN(const Json answer,
                     measured.vm->Expect("symbols", timeout));
    std::vector<WaitLoop>& loops = measured.wait_loops.emplace();
    for (const auto& [start, end, for_ipi] :
         Field<std::vector<std::tuple<uint64_t, uint64_t, bool>>>(answer,
                                                                  "loops")) {
      loops.push_back({start, end, for_ipi});
    }
  }
  TracedThreads threads = {.measured = measured.vm->vcpu_threads(),
                           .loops = *measured.wait_loops};
  for (size_t seat = 1; seat < guests.size(); ++seat)
    threads.neighbours.push_back(guests[seat]->vm->vcpu_threads());
  return threads;
}

}  // namespace

absl::StatusOr<Observation> RunTrial(const Experiment& experiment,
                                     const Case& of, const Variant& variant,
                                     const std::vector<Guest*>& guests,
                                     const std::vector<int>& host_cpus,
                                     absl::Duration timeout, bool trace) {
  const Settings& settings = of.settings;
  RETURN_IF_ERROR(Place(of, guests, host_cpus));

  TracedThreads threads;
  std::unique_ptr<Tracer> tracer;
  if (trace) {
    ASSIGN_OR_RETURN(threads, ThreadsOf(guests, timeout));
    ASSIGN_OR_RETURN(tracer, Tracer::Create(threads.measured, host_cpus));
  }

  Observation seen;
  for (size_t seat = 1; seat < guests.size(); ++seat) {
    Guest& guest = *guests[seat];
    RETURN_IF_ERROR(guest.vm->Send(NeighbourRequest(
        experiment, settings, variant, of.neighbour_threads[seat - 1])));
    RETURN_IF_ERROR(guest.vm->Expect("begin", timeout).status());
    ASSIGN_OR_RETURN(const absl::Duration so_far, guest.cgroup.CpuTime());
    seen.neighbours.push_back({.own_cpu_time = -so_far});
  }

  Vm& measured = *guests.front()->vm;
  RETURN_IF_ERROR(measured.Send(RunRequest(experiment, settings, variant)));
  RETURN_IF_ERROR(measured.Expect("begin", settings.warmup + timeout).status());
  std::optional<RealtimeProbe> probe;
  if (settings.realtime == "on") probe.emplace(host_cpus);
  ASSIGN_OR_RETURN(const Snapshot before, TakeSnapshot(guests));
  if (tracer) RETURN_IF_ERROR(tracer->Start());
  RETURN_IF_ERROR(measured.Expect("end", settings.time + timeout).status());
  if (tracer) RETURN_IF_ERROR(tracer->Stop());
  ASSIGN_OR_RETURN(const Snapshot after, TakeSnapshot(guests));
  if (probe) {
    ASSIGN_OR_RETURN(seen.realtime, probe->Finish());
  }

  for (size_t seat = 1; seat < guests.size(); ++seat) {
    Guest& guest = *guests[seat];
    NeighbourObservation& neighbour = seen.neighbours[seat - 1];
    neighbour.cpu_time = after.cpu_times[seat] - before.cpu_times[seat];
    RETURN_IF_ERROR(guest.vm->Send({{"op", "stop"}}));
    RETURN_IF_ERROR(guest.vm->Expect("end", timeout).status());
    ASSIGN_OR_RETURN(const absl::Duration so_far, guest.cgroup.CpuTime());
    neighbour.own_cpu_time += so_far;
    ASSIGN_OR_RETURN(neighbour.result, guest.vm->Expect("result", timeout));
  }
  ASSIGN_OR_RETURN(seen.result, measured.Expect("result", timeout));

  if (tracer) {
    ASSIGN_OR_RETURN(const std::vector<TraceEvent> events, tracer->Read());
    seen.profile = MakeProfile(events, threads);
  }
  seen.elapsed = after.at - before.at;
  seen.cpu_time = after.cpu_times.front() - before.cpu_times.front();
  seen.counters = Increase(before.counters, after.counters);
  return seen;
}

}  // namespace pvslice
