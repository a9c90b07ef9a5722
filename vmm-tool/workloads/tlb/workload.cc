// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::tlb {

Workload Declare() { return {.unit = "mappings/s"}; }

}  // namespace pvslice::workloads::tlb
