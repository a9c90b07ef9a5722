// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::ipi {

Workload Declare() { return {.unit = "calls/s"}; }

}  // namespace pvslice::workloads::ipi
