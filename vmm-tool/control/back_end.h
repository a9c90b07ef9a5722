// SPDX-License-Identifier: GPL-2.0-or-later
// What provides the mechanisms on a host. A VM gets its own policy or the
// host's default, less what the host's switches turn off.
#ifndef PVSLICE_CONTROL_BACK_END_H_
#define PVSLICE_CONTROL_BACK_END_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/counters.h"
#include "control/mechanisms.h"
#include "control/parameters.h"
#include "host/vm_scanner.h"

namespace pvslice::host {

struct VmPolicy {
  std::optional<Mechanisms> own;  // Absent while it follows the default.
  Mechanisms effective = 0;       // None until one of its vCPUs has run.
};

// Every answer is read afresh. A change gives exit code 77 without the right.
class BackEnd {
 public:
  virtual ~BackEnd() = default;

  // As results record it: "kernel" or "bpf".
  virtual const char* name() const = 0;

  virtual Mechanisms Supported() const = 0;

  // Those that the host's switches leave on.
  virtual Mechanisms SwitchedOn() const = 0;

  // The values of the host's switches that leave just `on` on.
  virtual Parameters SwitchesFor(Mechanisms on) const = 0;

  // The name of another scheduler that is loaded and keeps this from acting.
  virtual std::optional<std::string> DisplacedBy() const = 0;

  virtual absl::StatusOr<Mechanisms> Default() const = 0;
  virtual absl::Status SetDefault(Mechanisms policy) const = 0;

  // Absent if the process has ended.
  virtual std::optional<VmPolicy> PolicyOf(int pid) const = 0;

  // Without `own`, the VM follows the default again.
  virtual absl::Status Choose(int pid, std::optional<Mechanisms> own) const = 0;

  // Those of `names`, from results/kvm_counters.h, that it can count.
  virtual Counters CountersOf(const VmProcess& vm,
                              const std::vector<std::string>& names) const = 0;

  // What a running VM with the policy `wanted` gets now.
  Mechanisms Given(Mechanisms wanted) const {
    return DisplacedBy() ? 0 : Effective(wanted, SwitchedOn());
  }
};

using BackEndPtr = std::shared_ptr<const BackEnd>;

// Each `root` is "/", or a made-up tree. Null on a stock host.
BackEndPtr FindBackEnd(const Path& root = "/");

// The same, but a stock host gives exit code 77 and what it lacks.
absl::StatusOr<BackEndPtr> RequireBackEnd(const Path& root);

// Those that its back end supports; none on a stock host.
Mechanisms MechanismsOfHost(const Path& root = "/");

// Leaves it to the patched kernel's switches alone what this VM gets, whatever
// the default.
absl::Status AllowEveryMechanism(int pid, const Path& root = "/");

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_BACK_END_H_
