// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::busy {

Workload Declare() {
  return {.operation = "The usual neighbour, which only computes."};
}

}  // namespace pvslice::workloads::busy
