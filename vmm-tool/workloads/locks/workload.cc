// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::locks {

Workload Declare() { return {.unit = "descriptors/s"}; }

}  // namespace pvslice::workloads::locks
