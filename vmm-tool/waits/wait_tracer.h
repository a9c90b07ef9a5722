// SPDX-License-Identifier: GPL-2.0-or-later
// Measures every wait of each VM for a CPU, with BPF on the scheduler's
// tracepoints. waits.bpf.c gives the method.
#ifndef PVSLICE_WAITS_WAIT_TRACER_H_
#define PVSLICE_WAITS_WAIT_TRACER_H_

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "bpf/object.h"
#include "host/vm_lookup.h"
#include "waits/vm_kthreads.h"
#include "waits/vm_waits.h"

namespace pvslice::host {

// Several threads may use one, each with its own list of VMs.
class WaitTracer {
 public:
  // The error says why this host's waits cannot be traced. That is usual: it
  // takes root, a kernel with BTF, and the running system itself.
  static absl::StatusOr<std::unique_ptr<WaitTracer>> Start(
      const SystemFiles& files);

  // The waits of each VM since it was first given here. It is traced from then
  // until it ends. One that the kernel has no room for is left out.
  WaitsByVm Read(const RunningVms& vms);

 private:
  struct Traced {
    uint64_t start_ticks = 0;
    std::map<__u32, WaitTally> tallies;  // As last read, by their keys.
    VmWaits waits;
  };

  WaitTracer(const SystemFiles& files, BpfObject object);

  void DropEnded(const RunningVms& running);
  bool Follow(int pid, int id, bool is_vcpu, Traced& traced);
  bool ReadTally(int pid, __u32 id, WaitTally& tally) const;
  void Collect(int pid, Traced& traced);

  const SystemFiles& files_;
  BpfObject object_;
  int tallies_;  // The map's descriptor, which `object_` owns.
  std::mutex mutex_;
  VmKthreads kthreads_;
  std::map<int, Traced> traced_;  // By PID.
};

}  // namespace pvslice::host

#endif  // PVSLICE_WAITS_WAIT_TRACER_H_
