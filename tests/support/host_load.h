// SPDX-License-Identifier: GPL-2.0-or-later
// Load of the lab's host itself, and our scheduler running on that host.
#ifndef PVSLICE_SUPPORT_HOST_LOAD_H_
#define PVSLICE_SUPPORT_HOST_LOAD_H_

#include <functional>
#include <string>
#include <vector>

#include "base/process.h"

namespace pvslice {

// Whether `condition` holds within ten seconds.
bool Eventually(const std::function<bool()>& condition);

bool SchedulerIsLoaded();

// Starts `pvslice schedule`, and waits until it has the host.
absl::StatusOr<Process> StartScheduler(int log = -1);

// A process that computes until this is destroyed.
class Spinner {
 public:
  struct Spec {
    Path cgroup;
    std::vector<int> cpus;
    int nice = 0;
    int policy = 0;  // SCHED_*.
  };

  explicit Spinner(const Spec& spec);
  Spinner(const Spinner&) = delete;
  ~Spinner();

  pid_t pid() const { return pid_; }
  absl::Duration used() const;

 private:
  pid_t pid_;
};

}  // namespace pvslice

#endif  // PVSLICE_SUPPORT_HOST_LOAD_H_
