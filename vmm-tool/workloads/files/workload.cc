// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::files {

Workload Declare() { return {.unit = "files/s"}; }

}  // namespace pvslice::workloads::files
