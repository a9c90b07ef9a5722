// SPDX-License-Identifier: GPL-2.0-or-later
// Real-time threads on the host that record how late they wake.
#ifndef PVSLICE_EXPERIMENT_REALTIME_PROBE_H_
#define PVSLICE_EXPERIMENT_REALTIME_PROBE_H_

#include <atomic>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace pvslice {

struct RealtimeObservation {
  absl::Duration wakeup_p99;
  absl::Duration cpu_time;  // Of all the threads.
};

class RealtimeProbe {
 public:
  // Starts a SCHED_FIFO thread on each of `cpus`, which wakes about once a
  // millisecond.
  explicit RealtimeProbe(const std::vector<int>& cpus);
  ~RealtimeProbe() { Join(); }

  // Ends them.
  absl::StatusOr<RealtimeObservation> Finish();

 private:
  struct Sleeper {
    std::thread thread;
    std::vector<absl::Duration> delays;
    timespec cpu_time = {};
    absl::Status status;
  };

  void Watch(int cpu, Sleeper* sleeper) const;
  void Join();

  std::atomic<bool> over_ = false;
  std::vector<Sleeper> sleepers_;
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_REALTIME_PROBE_H_
