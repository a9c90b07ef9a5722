// SPDX-License-Identifier: GPL-2.0-or-later
// Threads that repeat an operation through a warm-up and a measured window.
#ifndef PVSLICE_HARNESS_CREW_H_
#define PVSLICE_HARNESS_CREW_H_

#include <atomic>
#include <cstdint>
#include <functional>

#include "harness/driver.h"

namespace pvslice {

int64_t NowNs();
void SleepUntilNs(int64_t when);
// Arithmetic that takes about this many instructions.
void Compute(int instructions = 35000);

// One thread's view of the run.
class Worker {
 public:
  enum class Phase { kWarmingUp, kMeasuring, kOver };

  Worker(int index, const std::atomic<Phase>* phase)
      : index_(index), phase_(phase) {}

  int index() const { return index_; }
  bool over() const {
    return phase_->load(std::memory_order_relaxed) == Phase::kOver;
  }
  bool measuring() const {
    return phase_->load(std::memory_order_relaxed) == Phase::kMeasuring;
  }

  // An operation has finished. Only those inside the window count.
  void Record(int64_t latency_ns) {
    if (measuring()) latency_.Record(latency_ns);
  }
  const Histogram& latency() const { return latency_; }

  // Times `operation`, which sets errno when it fails, until the run is over.
  absl::Status Repeat(const char* what, const std::function<bool()>& operation);

  // Keeps this thread on the index-th CPU, wrapping round.
  absl::Status PinToOwnCpu() const;

 private:
  int index_;
  const std::atomic<Phase>* phase_;
  Histogram latency_;
};

// Runs `body` on `threads` threads; each returns once the run is over. The
// first `counted` of them are the ones whose operations are reported.
absl::StatusOr<Measurement> RunCrew(
    int threads, int counted, absl::Duration warmup, Window* window,
    const std::function<absl::Status(Worker&)>& body);

// The metric total_wait: all the latencies together, in ms for each second.
double TotalWait(const Measurement& measured);

// A driver that is nothing but `body` on each of its threads.
std::unique_ptr<Driver> CrewDriver(std::function<absl::Status(Worker&)> body);

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_CREW_H_
