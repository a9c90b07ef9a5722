// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/abuse/settings.h"

namespace pvslice::workloads::abuse {

Workload Declare() {
  return {.unit = "bursts/s", .settings = ReadAs<AbuseSettings>};
}

}  // namespace pvslice::workloads::abuse
