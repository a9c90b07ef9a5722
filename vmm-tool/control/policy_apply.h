// SPDX-License-Identifier: GPL-2.0-or-later
// Makes a host do what its policy file says.
#ifndef PVSLICE_CONTROL_POLICY_APPLY_H_
#define PVSLICE_CONTROL_POLICY_APPLY_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "control/policy_file.h"
#include "host/vm_lookup.h"

namespace pvslice::host {

// What to set even though the file's choice for it is the one last applied.
enum class Insist { kNothing, kHost, kEverything };

struct PolicyOutcome {
  std::vector<std::string> changes;   // "db: off, by the rule at line 7".
  std::vector<std::string> left_out;  // What this host cannot do, and why.
  // Something has to wait for a run or a trial, whose figures it would spoil.
  bool postponed = false;
  absl::Status status;  // The first failure, which did not stop the rest.
};

// To the host, and to those of `all` its VMs that are `due`. The caller has
// LockPolicies().
PolicyOutcome ApplyPolicyFile(const SystemFiles& files, const PolicyFile& file,
                              const RunningVms& all, const RunningVms& due,
                              Insist insist);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_APPLY_H_
