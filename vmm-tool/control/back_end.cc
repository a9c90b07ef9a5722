// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/back_end.h"

#include "base/status.h"
#include "control/bpf_scheduler.h"
#include "control/patched_kernel.h"

namespace pvslice::host {

BackEndPtr FindBackEnd(const Path& root) {
  // The patched kernel stands aside while any sched_ext scheduler is loaded.
  if (BackEndPtr scheduler = FindBpfScheduler(root)) return scheduler;
  return FindPatchedKernel(root);
}

absl::StatusOr<BackEndPtr> RequireBackEnd(const Path& root) {
  if (BackEndPtr back_end = FindBackEnd(root)) return back_end;
  if (!Exists(root / "sys/module/kvm"))
    return CannotRunHere("KVM is not loaded; load kvm_intel or kvm_amd");
  return CannotRunHere(
      "policies need our scheduler or our host kernel; `systemctl start "
      "pvslice-scheduler` starts the first, and `pvslice build kernel-deb` "
      "makes the second");
}

Mechanisms MechanismsOfHost(const Path& root) {
  const BackEndPtr back_end = FindBackEnd(root);
  return back_end ? back_end->Supported() : 0;
}

absl::Status AllowEveryMechanism(int pid, const Path& root) {
  const BackEndPtr back_end = FindPatchedKernel(root);
  return back_end ? back_end->Choose(pid, kAllMechanisms) : absl::OkStatus();
}

}  // namespace pvslice::host
