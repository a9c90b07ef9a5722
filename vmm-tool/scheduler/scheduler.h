// SPDX-License-Identifier: GPL-2.0-or-later
// Our sched_ext scheduler, loaded into the kernel by this process.
#ifndef PVSLICE_SCHEDULER_SCHEDULER_H_
#define PVSLICE_SCHEDULER_SCHEDULER_H_

#include <memory>
#include <optional>
#include <string>

#include "bpf/object.h"
#include "control/bpf_scheduler.h"

namespace pvslice::host {

// Why the kernel's own scheduler has taken over without being asked by us.
struct SchedulerEnding {
  enum class Cause { kHotplug, kCoreScheduling, kOther };
  Cause cause;
  std::string why;
};

// The kernel's scheduler takes over when this is destroyed or the process dies.
class Scheduler {
 public:
  // Has the kernel check the programs, which then wait for Start(). Exit code
  // 77 if this host cannot run them. `files` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Scheduler>> Load(
      const SystemFiles& files);
  ~Scheduler();

  // Takes over the whole host. Exit code 77 if core scheduling is in use.
  absl::Status Start();
  // Returns once the kernel's scheduler has every task again.
  void Stop();
  bool started() const { return link_.valid(); }

  // Absent while it runs.
  std::optional<SchedulerEnding> Ending() const;

  // A thread follows within two turns. This also reads the host's weight mode.
  absl::Status Apply(const SchedulerChoices& choices);

  // The maps that ReadSchedulerCounters() and ReadSchedulerThrottling() read.
  int vms() const;
  int limits() const;

 private:
  Scheduler(const SystemFiles& files, BpfObject object)
      : files_(files), object_(std::move(object)) {}

  absl::Status Write(const char* map, int key, const void* value) const;
  absl::Status ClearState() const;
  absl::Status Register();

  const SystemFiles& files_;
  BpfObject object_;
  SchedulerChoices choices_;
  std::vector<int> ring_;
  bpf_link* registration_ = nullptr;
  Fd link_;
};

// For each CPU below `cpus`, the next online CPU that shares its last cache.
std::vector<int> CacheRing(const SystemFiles& files, int cpus);

}  // namespace pvslice::host

#endif  // PVSLICE_SCHEDULER_SCHEDULER_H_
