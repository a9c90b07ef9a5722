// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/openmp/settings.h"

namespace pvslice::workloads::openmp {

Workload Declare() {
  return {
      .unit = "sweeps/s",
      .operation =
          "A sweep of a grid over which heat spreads, by a libgomp program "
          "whose threads meet at a barrier after each. It has the default wait "
          "policy; `append = \"OMP_WAIT_POLICY=passive\"` sets another.",
      .settings = ReadAs<GridSettings>};
}

}  // namespace pvslice::workloads::openmp
