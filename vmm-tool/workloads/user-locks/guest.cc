// SPDX-License-Identifier: GPL-2.0-or-later
// Threads take one lock in user space, work briefly, release it, and work four
// times as long. Their latency is the wait for the lock.
#include <pthread.h>

#include <cstring>
#include <mutex>

#include "base/status.h"
#include "harness/crew.h"
#include "harness/knobs.h"
#include "pvslice/locks.h"
#include "workloads/user-locks/settings.h"

namespace pvslice::workloads::user_locks {
namespace {

// The library's spinlock, less the request.
class PlainSpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) {
      while (held_.load(std::memory_order_relaxed)) pvslice_pause();
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

class GlibcAdaptiveMutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
};

// Lets both schedulers count the preemptions of a lock that asks for nothing.
// The guest's kernel acts only on `request`, but clears `granted` too when it
// preempts a thread, and the host takes either for a section.
template <typename Lock>
class Observed {
 public:
  void lock() {
    lock_.lock();
    pvslice_self.control->granted = 1;
  }
  void unlock() {
    pvslice_self.control->granted = 0;
    lock_.unlock();
  }

 private:
  Lock lock_;
};

absl::Status EnableExtensions() {
  if (const int error = pvslice_thread_init(); error != 0)
    return Failed("rseq slice extension did not come on in the guest: ",
                  strerror(error));
  if (KernelValue("/sys/kernel/pvslice/active") == "1" &&
      KernelValue("/sys/kernel/pvslice/user_threads").find_first_not_of('0') ==
          std::string::npos) {
    return Failed(
        "the guest's kernel does not pass rseq requests on to the host");
  }
  return absl::OkStatus();
}

template <typename Lock>
absl::StatusOr<Measurement> Contend(const UserLockSettings& options,
                                    Window* window) {
  alignas(128) Lock lock;
  alignas(128) std::atomic<int64_t> preemptions = 0;
  uint64_t guarded = 0;
  std::atomic<uint64_t> rounds = 0;
  const auto body = [&](Worker& worker) {
    RETURN_IF_ERROR(EnableExtensions());
    const volatile pvslice_control& control = *pvslice_self.control;
    uint64_t mine = 0;
    for (; !worker.over(); ++mine) {
      const int64_t start = NowNs();
      int64_t waited = 0;
      {
        const std::lock_guard<Lock> guard(lock);
        waited = NowNs() - start;
        const uint64_t before = guarded;
        Compute(500);
        guarded = before + 1;
        // A grant moves the mark from the first of these to the second.
        if (control.request == 0 && control.granted == 0 && worker.measuring())
          ++preemptions;
      }
      worker.Record(waited);
      Compute(2000);
    }
    rounds += mine;
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(Measurement result, RunCrew(options.threads, options.threads,
                                               options.warmup, window, body));
  if (guarded != rounds) return Failed("the lock let two threads in at once");
  result.metrics = {{"guest_holder_preemptions", preemptions.load()},
                    {"total_wait", TotalWait(result)}};
  return result;
}

class UserLocks : public Driver {
 public:
  // The longest that Linux allows: in a guest, arming the timer alone can take
  // the default of 5 µs.
  absl::Status Prepare(const Job&) override {
    ASSIGN_OR_RETURN(
        const Path length,
        DebugFile("rseq/slice_ext_nsec",
                  "CONFIG_RSEQ_SLICE_EXTENSION (Linux 7.0 or later)"));
    return WriteFile(length, "50000");
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<UserLockSettings>(job));
    if (job.user_lock == "asking") return Contend<SpinLock>(options, window);
    if (job.user_lock == "adaptive")
      return Contend<Observed<GlibcAdaptiveMutex>>(options, window);
    return Contend<Observed<PlainSpinLock>>(options, window);
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<UserLocks>(); }

}  // namespace pvslice::workloads::user_locks
