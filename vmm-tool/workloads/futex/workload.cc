// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::futex {

Workload Declare() {
  return {.unit = "wake-ups/s",
          .operation =
              "A thread woken through a futex. One thread in four wakes three "
              "others, and works until they have run. Latency is from the call "
              "until the sleeper runs.",
          .reported = {"total_wait", "bucket_hold", "longest_bucket_hold"}};
}

}  // namespace pvslice::workloads::futex
