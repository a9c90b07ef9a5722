// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::locks {

Workload Declare() {
  return {.unit = "descriptors/s",
          .operation =
              "Duplicating and closing a descriptor. Both take the spinlock of "
              "the table that all threads share."};
}

}  // namespace pvslice::workloads::locks
