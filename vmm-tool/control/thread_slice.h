// SPDX-License-Identifier: GPL-2.0-or-later
// A time slice of their own for some of a VM's threads, as Linux 6.12 offers.
#ifndef PVSLICE_CONTROL_THREAD_SLICE_H_
#define PVSLICE_CONTROL_THREAD_SLICE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"

namespace pvslice::host {

bool HostHasThreadSlices();

// In ns: its own, or the base slice. Thread 0 is the caller.
std::optional<uint64_t> ThreadSlice(pid_t thread);

// 0 gives them the scheduler's base slice again. Their weight stays as it is.
absl::Status SetThreadSlices(const std::vector<pid_t>& threads, uint64_t ns);

// The threads of a QEMU that carry its guest's packets.
std::vector<pid_t> VhostThreads(pid_t qemu);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_THREAD_SLICE_H_
