// SPDX-License-Identifier: GPL-2.0-or-later
// The back end that is our sched_ext scheduler, as other processes see it.
//
// Its default and the VMs' choices are files in kSchedulerFolder, so they
// outlast a restart of `pvslice schedule`, which follows them. The counters are
// in a map that it pins.
#ifndef PVSLICE_CONTROL_BPF_SCHEDULER_H_
#define PVSLICE_CONTROL_BPF_SCHEDULER_H_

#include <map>
#include <optional>
#include <string>

#include "control/back_end.h"

namespace pvslice::host {

inline constexpr const char* kBpfBackEnd = "bpf";
inline constexpr const char* kSchedulerFolder = "run/pvslice/scheduler";
inline constexpr const char* kPinnedVms = "sys/fs/bpf/pvslice_vms";
// Holds the reason, from an ending that nobody asked for until the next start.
inline constexpr const char* kEjectedFile = "run/pvslice/scheduler-ejected";

// Slice extension needs KVM's help.
inline constexpr Mechanisms kBpfMechanisms = kAllMechanisms & ~kSlice;

// Null unless our scheduler is loaded.
BackEndPtr FindBpfScheduler(const Path& root);

// Why this host cannot load it now, if that can be known without trying.
std::optional<std::string> WhyNoBpfScheduler(const SystemFiles& files);

struct SchedulerChoices {
  // It leaves out, and removes, the choices of processes that have ended.
  static SchedulerChoices Read(const SystemFiles& files);

  Mechanisms host_default = kAllMechanisms;
  std::map<int, Mechanisms> by_pid;
};

// Every counter of one VM in the scheduler's map `vms`; none if it is not
// there.
Counters ReadSchedulerCounters(int vms, int pid);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_BPF_SCHEDULER_H_
