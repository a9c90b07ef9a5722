// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/core_scheduling.h"

#include <sys/prctl.h>

#include <cerrno>
#include <cstdint>

#include "base/status.h"

namespace pvslice {

absl::Status CheckCoreScheduling() {
  uint64_t cookie = 0;
  if (prctl(PR_SCHED_CORE, PR_SCHED_CORE_GET, 0, PR_SCHED_CORE_SCOPE_THREAD,
            &cookie) == 0)
    return absl::OkStatus();
  if (errno == EINVAL) {
    return CannotRunHere(
        "core_scheduling needs a host kernel with CONFIG_SCHED_CORE, and this "
        "one lacks it");
  }
  if (errno == ENODEV) {
    return CannotRunHere(
        "core_scheduling needs a host with SMT, and each core of this one has "
        "one thread; turn SMT on, or add --lab");
  }
  return ErrnoFailed("cannot ask the kernel about core scheduling");
}

absl::Status GiveCoreCookie(pid_t process) {
  if (prctl(PR_SCHED_CORE, PR_SCHED_CORE_CREATE, process,
            PR_SCHED_CORE_SCOPE_THREAD_GROUP, 0) == 0)
    return absl::OkStatus();
  return ErrnoFailed(absl::StrCat(
      "cannot give a core-scheduling cookie to process ", process));
}

}  // namespace pvslice
