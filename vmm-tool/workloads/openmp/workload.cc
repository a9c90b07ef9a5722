// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/openmp/settings.h"

namespace pvslice::workloads::openmp {

Workload Declare() {
  return {.unit = "sweeps/s", .settings = ReadAs<GridSettings>};
}

}  // namespace pvslice::workloads::openmp
