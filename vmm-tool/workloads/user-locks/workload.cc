// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/user-locks/settings.h"

namespace pvslice::workloads::user_locks {

Workload Declare() {
  return {.unit = "acquisitions/s",
          .operation =
              "Taking one lock in user space, holding it for 500 instructions, "
              "and then working for 2000. Latency is the wait for the lock. "
              "The variant chooses the lock. It fails unless rseq slice "
              "extension comes on, so it needs a 7.3 guest; the guest's own "
              "extension is set to its longest, 50 µs.",
          .settings = ReadAs<UserLockSettings>,
          .append = kOwnRseqArea,
          .reported = {"total_wait", "guest_holder_preemptions"},
          // The guest counts them, but only the host knows its CPU time.
          .conclude = [](const Reports& reports,
                         std::map<std::string, double>* metrics) {
            (*metrics)["guest_holder_preemptions"] /=
                absl::ToDoubleSeconds(reports.cpu_time);
          }};
}

}  // namespace pvslice::workloads::user_locks
