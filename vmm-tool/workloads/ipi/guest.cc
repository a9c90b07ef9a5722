// SPDX-License-Identifier: GPL-2.0-or-later
// The first thread interrupts the CPUs of all the others, which compute, and
// waits for their answers.
//
// If every thread called, they would sleep on membarrier's mutex. A CPU that is
// idle is not interrupted, so starving them would raise the throughput.
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/status.h"
#include "harness/crew.h"

namespace pvslice::workloads::ipi {
namespace {

bool Membarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

class Ipi : public Driver {
 public:
  absl::Status Prepare(const Job&) override {
    return Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
               ? absl::OkStatus()
               : ErrnoFailed("registering for membarrier");
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<ThreadSettings>(job));
    return RunCrew(options.threads, 1, options.warmup, window,
                   [](Worker& worker) {
                     RETURN_IF_ERROR(worker.PinToOwnCpu());
                     if (worker.index() == 0) {
                       return worker.Repeat("membarrier", [] {
                         return Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
                       });
                     }
                     while (!worker.over()) Compute();
                     return absl::OkStatus();
                   });
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<Ipi>(); }

}  // namespace pvslice::workloads::ipi
