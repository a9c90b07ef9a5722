// SPDX-License-Identifier: GPL-2.0-or-later
// Writes a choice into the policy file, and leaves the rest of its text alone.
#ifndef PVSLICE_CONTROL_POLICY_EDIT_H_
#define PVSLICE_CONTROL_POLICY_EDIT_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "control/mechanisms.h"
#include "host/vm_lookup.h"

namespace pvslice::host {

// Each makes the file if there is none, and changes nothing if it is bad. The
// caller has LockPolicies().

// `vm` is one of `all`, and the operator called it `word`. Absent `own` stands
// for following the default.
absl::Status KeepVmPolicy(const Path& root, const RunningVms& all,
                          const VmProcess& vm, const std::string& word,
                          std::optional<Mechanisms> own);

absl::Status KeepDefaultPolicy(const Path& root, Mechanisms policy);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_EDIT_H_
