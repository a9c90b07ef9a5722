// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::ipi {

Workload Declare() {
  return {.unit = "calls/s",
          .operation =
              "A `membarrier` call by the first thread, which interrupts the "
              "CPUs of the others and waits. They only compute: if they called "
              "too they would sleep on its mutex, and starving them would "
              "raise the throughput."};
}

}  // namespace pvslice::workloads::ipi
