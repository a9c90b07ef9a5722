// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/redis/recipe.h"
#include "workloads/redis/settings.h"

namespace pvslice::workloads::redis {

Workload Declare() {
  return OpenLoopWorkload("requests/s", ReadAs<RedisSettings>, ServerRecipe());
}

}  // namespace pvslice::workloads::redis
