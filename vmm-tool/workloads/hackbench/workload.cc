// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::hackbench {

Workload Declare() {
  return {.unit = "messages/s",
          .recipe = {{"rt-tests"}, {"usr/bin/hackbench"}},
          .keeps_own_time = true};
}

}  // namespace pvslice::workloads::hackbench
