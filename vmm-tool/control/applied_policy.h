// SPDX-License-Identifier: GPL-2.0-or-later
// What the policy file has been made to do since this boot. With that, a choice
// that leaves the file can be taken back, and one that has not changed need not
// overrule what the operator has since set by hand.
#ifndef PVSLICE_CONTROL_APPLIED_POLICY_H_
#define PVSLICE_CONTROL_APPLIED_POLICY_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice::host {

// Waits until no other process is applying or editing the policy, and keeps
// them away while the descriptor is open. Exit code 77 without the right.
absl::StatusOr<Fd> LockPolicies(const Path& root);

// The caller has that lock. Each text is empty while nothing is applied.
struct AppliedPolicy {
  static absl::StatusOr<AppliedPolicy> Load(const Path& root);
  absl::Status Save(const Path& root) const;

  bool operator==(const AppliedPolicy&) const = default;

  std::string back_end;  // The one that has the default and the VMs' choices.
  std::string host_default;
  std::string tuning;
  std::map<std::string, std::string> vms;  // By VmProcess::key().
};

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_APPLIED_POLICY_H_
