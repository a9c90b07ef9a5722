// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/abuse/settings.h"

namespace pvslice::workloads::abuse {

Workload Declare() {
  return {.unit = "bursts/s",
          .operation =
              "A millisecond in which a vCPU abuses the mechanisms, as the "
              "setting `abuse` says. `hold` asks for a grant for ever; `late` "
              "also gives back at the last moment; `boost` also floods the "
              "host with yields; `sleep` also halts briefly; `noise` writes "
              "random bytes; `all` does all that. Those need a patched guest. "
              "`wake` sleeps for 100 µs at a time, `interrupt` floods its "
              "siblings with IPIs, and `spin` only spins, to be co-started.",
          .settings = ReadAs<AbuseSettings>};
}

}  // namespace pvslice::workloads::abuse
