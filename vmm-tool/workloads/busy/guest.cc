// SPDX-License-Identifier: GPL-2.0-or-later
// The classic neighbour: one loop on each of its first vCPUs, which never
// sleeps and takes no lock.
#include "base/status.h"
#include "harness/crew.h"

namespace pvslice::workloads::busy {

std::unique_ptr<Driver> MakeGuest() {
  return CrewDriver([](Worker& worker) {
    RETURN_IF_ERROR(worker.PinToOwnCpu());
    return worker.Repeat("counting", [] {
      Compute();
      return true;
    });
  });
}

}  // namespace pvslice::workloads::busy
