// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/realtime_probe.h"

#include <sched.h>

#include <algorithm>
#include <random>

#include "base/affinity.h"
#include "base/interrupt.h"
#include "base/status.h"

namespace pvslice {
RealtimeProbe::RealtimeProbe(const std::vector<int>& cpus)
    : sleepers_(cpus.size()) {
  for (size_t i = 0; i < cpus.size(); ++i)
    sleepers_[i].thread =
        std::thread(&RealtimeProbe::Watch, this, cpus[i], &sleepers_[i]);
}

void RealtimeProbe::Watch(int cpu, Sleeper* sleeper) const {
  const sched_param priority = {.sched_priority = 1};
  if (!SetAffinity(0, {cpu}) ||
      sched_setscheduler(0, SCHED_FIFO, &priority) != 0) {
    sleeper->status = ErrnoFailed("cannot start a real-time thread");
    return;
  }
  // A fixed period could keep in step with the tick.
  std::minstd_rand random(cpu + 1);
  while (!over_) {
    const absl::Duration due =
        MonotonicNow() + absl::Microseconds(500 + random() % 1000);
    const timespec until = absl::ToTimespec(due);
    if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == 0)
      sleeper->delays.push_back(MonotonicNow() - due);
  }
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &sleeper->cpu_time);
}

void RealtimeProbe::Join() {
  over_ = true;
  for (Sleeper& sleeper : sleepers_) {
    if (sleeper.thread.joinable()) sleeper.thread.join();
  }
}

absl::StatusOr<RealtimeObservation> RealtimeProbe::Finish() {
  Join();
  std::vector<absl::Duration> all;
  absl::Duration cpu_time;
  for (const Sleeper& sleeper : sleepers_) {
    RETURN_IF_ERROR(sleeper.status);
    all.insert(all.end(), sleeper.delays.begin(), sleeper.delays.end());
    cpu_time += absl::DurationFromTimespec(sleeper.cpu_time);
  }
  if (all.empty()) return Failed("no real-time thread woke in time");
  std::sort(all.begin(), all.end());
  return RealtimeObservation{all[all.size() * 99 / 100], cpu_time};
}

}  // namespace pvslice
