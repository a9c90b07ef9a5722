// SPDX-License-Identifier: GPL-2.0-or-later
// What a guest needs to run Debian's Redis.
#ifndef PVSLICE_WORKLOADS_REDIS_RECIPE_H_
#define PVSLICE_WORKLOADS_REDIS_RECIPE_H_

#include "build/image.h"

namespace pvslice::workloads::redis {

// The server is a link to the other program.
inline Recipe ServerRecipe() {
  return {
      {"redis-server", "redis-tools", "libatomic1", "libjemalloc2", "liblzf1"},
      {"usr/bin/redis-server", "usr/bin/redis-check-rdb"}};
}

}  // namespace pvslice::workloads::redis

#endif  // PVSLICE_WORKLOADS_REDIS_RECIPE_H_
