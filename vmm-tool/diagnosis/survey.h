// SPDX-License-Identifier: GPL-2.0-or-later
// What a host's VMs and its other work did, and where they may run. Amounts of
// time are in CPUs: the seconds spent in each second.
#ifndef PVSLICE_DIAGNOSIS_SURVEY_H_
#define PVSLICE_DIAGNOSIS_SURVEY_H_

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "absl/time/time.h"
#include "control/back_end.h"
#include "host/system_files.h"
#include "host/topology.h"
#include "host/vm_scanner.h"
#include "host/vm_usage.h"
#include "host/work.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {

// A VM waits when it lost this much of its runnable time. An idle one loses
// that to wake-up latency alone, so it must also add up to part of a CPU.
inline constexpr double kWaitFraction = 0.1;
inline constexpr double kBusyWaitCpus = 0.05;

struct SurveyedVcpu {
  VcpuThread thread;
  Placement place;
  int pinned_to = -1;  // The one CPU that it is allowed, on a host with more.
  double run = 0;
  double wait = 0;
  double demand = 0;  // Their sum, so far as its quotas let it have that.
  bool split_locked = false;  // It was caught asleep as a penalty for one.
};

struct SurveyedVm {
  VmProcess process;
  std::vector<SurveyedVcpu> vcpus;
  CpuMask allowed;     // To any of its vCPUs.
  VmUsage usage;       // Over `seconds`.
  double seconds = 0;  // Zero if unknown.
  bool waits = false;  // For CPUs, and enough to matter.
  // It is confined to CPUs that no other VM may use, with one for each vCPU.
  bool dedicated = false;
  // In seconds. The longest is since the VM started.
  std::optional<double> mean_stall;
  std::optional<double> longest_stall;
  std::optional<VmWaits> traced;  // Over `seconds`.
  // Those that act for it; absent on a stock host.
  std::optional<Mechanisms> mechanisms;
  // The line of the policy file's rule that says its limits are intended, or 0.
  int limit_intended_at = 0;
  int frozen_vcpus = 0;
  uint64_t resident_kib = 0;  // Without `huge_kib`.
  uint64_t huge_kib = 0;
  uint64_t swapped_kib = 0;
  std::string own_cgroup;  // Of all its threads and no other VM's; or empty.

  double run() const;
  double wait() const;
  // Of the time that its vCPUs were runnable.
  double wait_fraction() const;
  // It has too little work for `kBusyWaitCpus`, but much of that is held up.
  // Its account says whether others are to blame.
  bool waits_when_woken() const;
  // In seconds, over all its threads; absent unless its waits were traced.
  std::optional<double> p99_wait() const;
  bool all_pinned() const;
  // Whether settings for overcommitted CPUs can matter to it.
  bool may_be_preempted() const { return waits || !dedicated; }
};

using Vms = std::vector<const SurveyedVm*>;

// Adds `vm` unless it is the last one already.
void AddOnce(Vms& vms, const SurveyedVm& vm);

struct Survey {
  const SystemFiles& files;
  BackEndPtr back_end;  // Null on a stock host.
  // Whether figures are from two readings. If not, each VM's are since its
  // start and the host's since boot.
  bool watched = false;
  double seconds = 0;  // That `counters` cover; zero if unknown.
  Counters counters;   // Of /proc/vmstat and /proc/pressure.
  Topology topology;
  std::string cpu_flags;
  std::vector<SurveyedVm> vms;
  std::vector<SurveyedVm> emulated;  // Without KVM; they have only `process`.
  Work work;
  absl::Status policy_file;  // Why it could not be used.
  absl::Status tracing;      // Why it was tried in vain.

  bool HasCpuFlag(const std::string& flag) const;
  // How often one of `counters` rose; absent if that is unknown.
  std::optional<double> PerSecond(const std::string& counter) const;
};

// Takes a first reading when it is made.
class Surveyor {
 public:
  // Without a tracer, who had each VM's CPUs is estimated.
  explicit Surveyor(const SystemFiles& files, WaitTracer* tracer = nullptr);

  // By MonotonicNow().
  absl::Duration first_reading_at() const { return vms_read_at_; }

  // Those of the first reading, with the emulated ones.
  std::vector<const VmProcess*> processes() const;

  // From the first reading alone.
  Survey SinceStart() const;
  // Takes the second reading, `elapsed` after the first.
  Survey SinceFirstReading(absl::Duration elapsed) const;

 private:
  WaitsByVm ReadTracer() const;

  WaitTracer* tracer_;
  Survey first_;
  std::unordered_set<int> vcpu_threads_;
  absl::Duration work_read_at_;
  WorkReading work_;
  WaitsByVm waits_;
  absl::Duration vms_read_at_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_SURVEY_H_
