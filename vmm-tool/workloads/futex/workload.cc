// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::futex {

Workload Declare() {
  return {.unit = "wake-ups/s",
          .reported = {"total_wait", "bucket_hold", "longest_bucket_hold"}};
}

}  // namespace pvslice::workloads::futex
