// SPDX-License-Identifier: GPL-2.0-or-later
// What `pvslice policy` shows: the host's default, and what each VM gets.
#ifndef PVSLICE_CONTROL_POLICY_LISTING_H_
#define PVSLICE_CONTROL_POLICY_LISTING_H_

#include <string>
#include <vector>

#include "control/back_end.h"
#include "control/policy_file.h"
#include "host/vm_scanner.h"

namespace pvslice::host {

struct PolicyListing {
  struct Row {
    const VmProcess* vm;
    VmPolicy policy;
  };

  Mechanisms host_default = 0;
  Mechanisms supported = kAllMechanisms;  // By the back end.
  Mechanisms switched_on = 0;
  bool sched_ext = false;  // Under it, no VM gets anything.
  bool stopped = false;    // By `pvslice policy --stop`.
  absl::StatusOr<PolicyFile> file = PolicyFile();
  std::vector<Row> rows;

  // The policy file's choice, which something else may have overruled.
  struct Ruling {
    int line = 0;
    bool in_force = false;
  };
  std::optional<Ruling> RulingOnDefault() const;
  std::optional<Ruling> RulingOn(const Row& row) const;

  Mechanisms WantedBy(const Row& row) const {
    return row.policy.own.value_or(host_default);
  }
  // What a VM with this policy is to get.
  Mechanisms Given(Mechanisms wanted) const {
    return sched_ext ? 0 : Effective(wanted, switched_on);
  }
  // A sentence for each reason why something that is chosen does not act.
  std::vector<std::string> Notes() const;
};

std::string PoliciesAsText(const PolicyListing& listing);
std::string PoliciesAsJson(const PolicyListing& listing);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_LISTING_H_
