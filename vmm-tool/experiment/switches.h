// SPDX-License-Identifier: GPL-2.0-or-later
// The host's run-time switches, put back as they were when this goes out of
// scope.
#ifndef PVSLICE_EXPERIMENT_SWITCHES_H_
#define PVSLICE_EXPERIMENT_SWITCHES_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "experiment/variant.h"

namespace pvslice {

bool HostIsPatched();

// Whether a variant's parameter of this name can be set on this host.
bool HostHasSwitch(const std::string& name);

class HostSwitches {
 public:
  static absl::StatusOr<HostSwitches> Acquire();

  HostSwitches(HostSwitches&&) = default;
  ~HostSwitches();

  // The length of a grant in the variants that have them: the host's own
  // setting, unless that is "off".
  const std::string& slice_ns() const { return slice_ns_; }

  absl::Status Apply(const Variant& variant);

 private:
  HostSwitches();

  std::string slice_ns_;
  // The first value of each parameter that has been changed.
  std::map<std::string, std::string> found_;
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_SWITCHES_H_
