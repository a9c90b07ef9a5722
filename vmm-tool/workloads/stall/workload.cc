// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::stall {

Workload Declare() {
  return {.unit = "readings/s",
          .operation =
              "Reading the clock, and little else, so that `longest_stall` is "
              "time taken from the vCPU."};
}

}  // namespace pvslice::workloads::stall
