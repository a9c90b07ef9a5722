// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::dbench {

Workload Declare() {
  return {.unit = "operations/s",
          .recipe = {{"dbench", "libpopt0"},
                     {"usr/bin/dbench", "usr/share/dbench/client.txt"}},
          .keeps_own_time = true};
}

}  // namespace pvslice::workloads::dbench
