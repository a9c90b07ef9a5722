// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/trial.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/status.h"
#include "control/bpf_scheduler.h"
#include "control/thread_slice.h"
#include "tracing/tracer.h"

namespace pvslice {
namespace {

// The first guest times the trial; the others run until they are told to stop.
absl::StatusOr<Job> JobOf(const TrialSpec& trial, int seat) {
  const Case& of = trial.of;
  const int neighbour = seat - 1 - of.crowd.peers;
  const bool copy = neighbour < 0 || of.settings.neighbour == "copy";
  const Workload& workload =
      copy ? *trial.experiment->workload : WorkloadNamed(of.settings.neighbour);
  Job job = {.workload = workload.name,
             .seed = trial.seed * kMostSeats + seat,
             .until_stopped = seat > 0};
  SettingTexts settings;
  if (copy) {
    settings = of.values;
    job.programs = trial.experiment->programs;
    job.user_lock = trial.variant.user_lock;
    job.wake_q = trial.variant.wake_q;
  }
  if (seat > 0) settings["warmup"] = "0";
  if (neighbour >= 0) {
    const int threads = of.crowd.neighbour_threads[neighbour];
    if (!copy || threads < of.crowd.neighbour_cpus)
      settings["threads"] = absl::StrCat(threads);
  }
  ASSIGN_OR_RETURN(job.settings, workload.Complete(settings));
  return job;
}

absl::Status Place(const TrialSpec& trial) {
  const CaseSettings& settings = trial.of.settings;
  for (int seat = 0; seat < std::ssize(trial.guests); ++seat) {
    Guest& guest = *trial.guests[seat];
    const bool measured = seat <= trial.of.crowd.peers;
    std::vector<int> cpus = trial.host_cpus;
    std::rotate(
        cpus.begin(),
        cpus.begin() + FirstCpu(trial.of, seat, static_cast<int>(cpus.size())),
        cpus.end());
    RETURN_IF_ERROR(guest.vm->PlaceVcpus(cpus, settings.placement == "pinned"));
    RETURN_IF_ERROR(guest.cgroup.SetLimits(
        measured ? CpuLimits{settings.weight, settings.quota,
                             settings.quota_period, settings.idle_priority}
                 : CpuLimits{.weight = settings.neighbour_weight}));
    const int slice_ns =
        measured ? trial.variant.thread_slice_ns.value_or(0) : 0;
    if (std::exchange(guest.thread_slice_ns, slice_ns) != slice_ns) {
      RETURN_IF_ERROR(
          host::SetThreadSlices(guest.vm->vcpu_threads(), slice_ns));
      RETURN_IF_ERROR(
          host::SetThreadSlices(host::VhostThreads(guest.vm->pid()), slice_ns));
    }
  }
  return absl::OkStatus();
}

struct Snapshot {
  absl::Duration at;
  std::vector<CpuTimes> cpu_times;  // By seat.
  Counters counters;                // Of the measured guests together.
};

absl::StatusOr<Snapshot> TakeSnapshot(const TrialSpec& trial) {
  Snapshot snapshot = {.at = MonotonicNow()};
  for (int seat = 0; seat < std::ssize(trial.guests); ++seat) {
    Guest& guest = *trial.guests[seat];
    ASSIGN_OR_RETURN(CpuTimes times, guest.cgroup.Times());
    Counters scheduler;
    if (trial.scheduler != nullptr) {
      scheduler =
          host::ReadSchedulerCounters(trial.scheduler->vms(), guest.vm->pid());
      times.throttled +=
          absl::Nanoseconds(host::ReadSchedulerThrottling(
                                trial.scheduler->limits(), guest.cgroup.path())
                                .throttled_ns);
    }
    snapshot.cpu_times.push_back(times);
    if (seat > trial.of.crowd.peers) continue;
    ASSIGN_OR_RETURN(const Counters kvm, guest.stats.Read());
    for (const Counters& counters : {kvm, scheduler}) {
      for (const auto& [name, count] : counters)
        snapshot.counters[name] += count;
    }
  }
  return snapshot;
}

absl::StatusOr<TracedThreads> ThreadsOf(const std::vector<Guest*>& guests,
                                        absl::Duration timeout) {
  Guest& measured = *guests.front();
  if (!measured.wait_loops) {
    RETURN_IF_ERROR(measured.vm->Send(request::Symbols()));
    ASSIGN_OR_RETURN(event::WaitLoops found,
                     measured.vm->Expect<event::WaitLoops>(timeout));
    measured.wait_loops = std::move(found.loops);
  }
  TracedThreads threads = {.measured = measured.vm->vcpu_threads(),
                           .loops = *measured.wait_loops,
                           .vhost = host::VhostThreads(measured.vm->pid())};
  for (size_t seat = 1; seat < guests.size(); ++seat)
    threads.neighbours.push_back(guests[seat]->vm->vcpu_threads());
  return threads;
}

}  // namespace

absl::StatusOr<Observation> RunTrial(const TrialSpec& trial) {
  const CaseSettings& settings = trial.of.settings;
  const std::vector<Guest*>& guests = trial.guests;
  const absl::Duration timeout = trial.timeout;
  RETURN_IF_ERROR(Place(trial));
  TracedThreads threads;
  std::unique_ptr<Tracer> tracer;
  if (trial.trace) {
    ASSIGN_OR_RETURN(threads, ThreadsOf(guests, timeout));
    ASSIGN_OR_RETURN(tracer, Tracer::Create(threads, trial.host_cpus));
  }

  // The neighbours start first and stop last, so no measured guest is without
  // them.
  Observation seen = {.guests = std::vector<GuestObservation>(guests.size())};
  for (int seat = static_cast<int>(guests.size()) - 1; seat >= 0; --seat) {
    Peer& driver = guests[seat]->driver();
    ASSIGN_OR_RETURN(Job job, JobOf(trial, seat));
    RETURN_IF_ERROR(driver.Send(request::Run{std::move(job)}));
    RETURN_IF_ERROR(
        driver.Expect<event::Begin>(settings.warmup + timeout).status());
    ASSIGN_OR_RETURN(const CpuTimes so_far, guests[seat]->cgroup.Times());
    seen.guests[seat].own_cpu_time = -so_far.used;
  }
  if (trial.host_process != nullptr)
    RETURN_IF_ERROR(trial.host_process->Begin(trial.seed, timeout));
  std::optional<RealtimeProbe> probe;
  if (settings.realtime) probe.emplace(trial.host_cpus);
  ASSIGN_OR_RETURN(const Snapshot before, TakeSnapshot(trial));
  if (tracer) RETURN_IF_ERROR(tracer->Start());
  RETURN_IF_ERROR(guests.front()
                      ->driver()
                      .Expect<event::End>(settings.time + timeout)
                      .status());
  if (tracer) RETURN_IF_ERROR(tracer->Stop());
  ASSIGN_OR_RETURN(const Snapshot after, TakeSnapshot(trial));
  if (probe) {
    ASSIGN_OR_RETURN(seen.realtime, probe->Finish());
  }
  if (trial.host_process != nullptr) {
    ASSIGN_OR_RETURN(seen.host_wakeups, trial.host_process->End(timeout));
  }

  for (size_t seat = 0; seat < guests.size(); ++seat) {
    if (seat > 0) {
      RETURN_IF_ERROR(guests[seat]->driver().Send(request::Stop()));
      // A user's program finishes the run that it has begun.
      RETURN_IF_ERROR(guests[seat]
                          ->driver()
                          .Expect<event::End>(settings.time + timeout)
                          .status());
    }
    ASSIGN_OR_RETURN(const CpuTimes so_far, guests[seat]->cgroup.Times());
    seen.guests[seat].own_cpu_time += so_far.used;
    const CpuTimes& first = before.cpu_times[seat];
    const CpuTimes& last = after.cpu_times[seat];
    seen.guests[seat].cpu_time = last.used - first.used;
    seen.guests[seat].throttled = last.throttled - first.throttled;
  }
  for (size_t seat = 0; seat < guests.size(); ++seat) {
    ASSIGN_OR_RETURN(seen.guests[seat].result,
                     guests[seat]->driver().Expect<event::Result>(timeout));
  }
  if (tracer) {
    ASSIGN_OR_RETURN(const std::vector<TraceEvent> events, tracer->Read());
    seen.profile = MakeProfile(events, threads);
    seen.slow_requests =
        FollowRequests(events, threads, seen.guests.front().result.slowest);
  }
  seen.boot = guests.front()->boot;
  seen.elapsed = after.at - before.at;
  seen.counters = Increase(before.counters, after.counters);
  return seen;
}

}  // namespace pvslice
