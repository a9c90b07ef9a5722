// SPDX-License-Identifier: GPL-2.0-or-later
// The back end in a host kernel that has our patches: the kvm module's
// parameters, /proc/PID/sched_slice, and KVM's counters in debugfs.
#ifndef PVSLICE_CONTROL_PATCHED_KERNEL_H_
#define PVSLICE_CONTROL_PATCHED_KERNEL_H_

#include "control/back_end.h"

namespace pvslice::host {

// Null unless the kernel under `root` has them, and KVM is loaded.
BackEndPtr FindPatchedKernel(const Path& root);

// The name of the sched_ext scheduler that is loaded, if one is.
std::optional<std::string> SchedExtScheduler(const SystemFiles& files);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_PATCHED_KERNEL_H_
