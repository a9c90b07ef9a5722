// SPDX-License-Identifier: GPL-2.0-or-later
// A QEMU process with its vCPUs stopped, started by us or by libvirt. It ends
// when this goes out of scope.
#ifndef PVSLICE_VM_MACHINE_H_
#define PVSLICE_VM_MACHINE_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json_lines.h"
#include "vm/spec.h"

namespace pvslice {

class Machine {
 public:
  virtual ~Machine() = default;

  virtual pid_t pid() const = 0;
  // In the order of the vCPUs.
  virtual absl::StatusOr<std::vector<pid_t>> VcpuThreads() = 0;
  virtual absl::Status SetPaused(bool paused) = 0;
  virtual absl::StatusOr<Json> Qmp(const std::string& command,
                                   const Json& arguments) = 0;
  // What is known of why QEMU has ended; empty if the guest ended it.
  virtual std::string CauseOfDeath() = 0;
};

// The Launcher that makes QEMU our own child.
absl::StatusOr<std::unique_ptr<Machine>> StartQemu(const VmSpec& spec,
                                                   Fd* agent);

}  // namespace pvslice

#endif  // PVSLICE_VM_MACHINE_H_
