// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::stall {

Workload Declare() { return {.unit = "readings/s"}; }

}  // namespace pvslice::workloads::stall
