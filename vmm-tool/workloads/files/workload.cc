// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::files {

Workload Declare() {
  return {.unit = "files/s",
          .operation =
              "Creating and unlinking a file in one tmpfs folder, whose "
              "semaphore the threads contend on."};
}

}  // namespace pvslice::workloads::files
