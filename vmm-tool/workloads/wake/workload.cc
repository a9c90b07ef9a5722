// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::wake {

Workload Declare() {
  return {.operation =
              "A neighbour that sleeps for 1 ms and then works for 0.25 ms."};
}

}  // namespace pvslice::workloads::wake
