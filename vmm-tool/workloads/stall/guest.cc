// SPDX-License-Identifier: GPL-2.0-or-later
// Threads that do next to nothing between readings of the clock, so that a long
// latency is time for which the vCPU was not running them.
#include "base/status.h"
#include "harness/crew.h"

namespace pvslice::workloads::stall {
std::unique_ptr<Driver> MakeGuest() {
  return CrewDriver([](Worker& worker) {
    RETURN_IF_ERROR(worker.PinToOwnCpu());
    // The reading that spans the window's start would time the agent instead.
    while (!worker.measuring() && !worker.over()) Compute(500);
    return worker.Repeat("watching the clock", [] {
      Compute(500);
      return true;
    });
  });
}

}  // namespace pvslice::workloads::stall
