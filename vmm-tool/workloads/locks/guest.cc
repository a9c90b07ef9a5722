// SPDX-License-Identifier: GPL-2.0-or-later
// Threads duplicate and close descriptors. They share one descriptor table, and
// both calls take its spinlock.
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/status.h"
#include "harness/crew.h"

namespace pvslice::workloads::locks {

std::unique_ptr<Driver> MakeGuest() {
  return CrewDriver([](Worker& worker) {
    ASSIGN_OR_RETURN(const Fd original, Open("/dev/null", O_RDONLY));
    return worker.Repeat("duplicating a descriptor",
                         [&] { return Fd(dup(original.get())).valid(); });
  });
}

}  // namespace pvslice::workloads::locks
