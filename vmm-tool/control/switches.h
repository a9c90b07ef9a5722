// SPDX-License-Identifier: GPL-2.0-or-later
// The host's run-time switches: the kvm module's parameters, and the
// scheduler's base_slice_ns. Each `root` is "/", or a made-up tree.
#ifndef PVSLICE_CONTROL_SWITCHES_H_
#define PVSLICE_CONTROL_SWITCHES_H_

#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "control/back_end.h"
#include "control/lease.h"

namespace pvslice::host {

Path SwitchFile(const std::string& name, const Path& root);

// Whether a parameter of this name exists on this host, or why not.
absl::Status CheckHostSwitch(const std::string& name, const Path& root = "/");
inline bool HostHasSwitch(const std::string& name, const Path& root = "/") {
  return CheckHostSwitch(name, root).ok();
}

// The switches are put back when this goes out of scope or the process dies.
class HostSwitches {
 public:
  // Exit code 77 while another HostSwitches exists, in any process.
  static absl::StatusOr<HostSwitches> Acquire(const Path& root = "/");

  const BackEnd* back_end() const {
    return back_end_.get();
  }  // The patched kernel, or null.

  // What each of the back end's switches is set to when it is on: the value
  // that Acquire() found, unless that was "off".
  const Parameters& all_on() const { return all_on_; }

  // Switches just these mechanisms on, and sets `more`, which takes precedence.
  // Every other switch is left as Acquire() found it.
  absl::Status Apply(Mechanisms on, const Parameters& more);

 private:
  HostSwitches(Path root, std::unique_ptr<Lease> lease);

  Path root_;
  std::unique_ptr<Lease> lease_;
  BackEndPtr back_end_;
  Parameters all_on_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_SWITCHES_H_
