// SPDX-License-Identifier: GPL-2.0-or-later
// Core scheduling, under which the threads of a core never run two VMs at once.
#ifndef PVSLICE_VM_CORE_SCHEDULING_H_
#define PVSLICE_VM_CORE_SCHEDULING_H_

#include <sys/types.h>

#include "absl/status/status.h"

namespace pvslice {

// Exit code 77 unless this host has it.
absl::Status CheckCoreScheduling();

// A new cookie for all of the process's threads, and for those that they start.
absl::Status GiveCoreCookie(pid_t process);

}  // namespace pvslice

#endif  // PVSLICE_VM_CORE_SCHEDULING_H_
