// SPDX-License-Identifier: GPL-2.0-or-later
// Redis as a cache: its defaults, but for saving nothing.
#include "harness/server.h"
#include "workloads/redis/drivers.h"
#include "workloads/redis/settings.h"

namespace pvslice::workloads::redis {

std::unique_ptr<Driver> MakeGuest() {
  return ServerDriver([](const Job&) {
    // Only our client is on the link. Keep-alives would time out in a pause.
    return StartServer(
        {.argv = {"redis-server", "--bind", ServerAddress(), "--protected-mode",
                  "no", "--save", "", "--tcp-keepalive", "0", "--loglevel",
                  "warning"}},
        kPort);
  });
}

}  // namespace pvslice::workloads::redis
