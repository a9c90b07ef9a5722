// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/redis/recipe.h"
#include "workloads/redis/settings.h"

namespace pvslice::workloads::redis {

Workload Declare() {
  return OpenLoopWorkload(
      "requests/s",
      "A `GET` or, one time in ten, a `SET`, with hiredis, on one of four "
      "pipelined connections. Redis saves nothing to disk.",
      ReadAs<RedisSettings>, ServerRecipe());
}

}  // namespace pvslice::workloads::redis
