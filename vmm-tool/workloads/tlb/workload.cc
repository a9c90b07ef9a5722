// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::tlb {

Workload Declare() {
  return {.unit = "mappings/s",
          .operation = "Mapping, touching and unmapping four pages."};
}

}  // namespace pvslice::workloads::tlb
