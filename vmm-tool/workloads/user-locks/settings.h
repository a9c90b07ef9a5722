// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of the lock in user space.
#ifndef PVSLICE_WORKLOADS_USER_LOCKS_SETTINGS_H_
#define PVSLICE_WORKLOADS_USER_LOCKS_SETTINGS_H_

#include "protocol/settings.h"

namespace pvslice::workloads::user_locks {

// With a thread to spare, the guest preempts holders too.
using UserLockSettings = SpareThreadSettings<1>;

}  // namespace pvslice::workloads::user_locks

#endif  // PVSLICE_WORKLOADS_USER_LOCKS_SETTINGS_H_
