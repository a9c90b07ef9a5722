// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::busy {

Workload Declare() { return {}; }

}  // namespace pvslice::workloads::busy
