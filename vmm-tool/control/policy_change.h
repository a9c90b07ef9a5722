// SPDX-License-Identifier: GPL-2.0-or-later
// A change of policy, as an operator words it.
#ifndef PVSLICE_CONTROL_POLICY_CHANGE_H_
#define PVSLICE_CONTROL_POLICY_CHANGE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "control/mechanisms.h"

namespace pvslice::host {

struct PolicyChange {
  // "on", "off", "default", or the mechanisms that are to be the only ones;
  // and any number of "MECHANISM=on" and "MECHANISM=off" on top of that.
  static absl::StatusOr<PolicyChange> Parse(
      const std::vector<std::string>& words);

  // What becomes of the policy `own`. Absent stands for following the default.
  std::optional<Mechanisms> Apply(std::optional<Mechanisms> own,
                                  Mechanisms host_default) const;

  // With neither of these, it starts from the present policy.
  bool from_default = false;
  std::optional<Mechanisms> from;
  Mechanisms added = 0;
  Mechanisms removed = 0;
};

// Words that Parse() makes this very policy of.
std::vector<std::string> PolicyAsWords(std::optional<Mechanisms> own);
std::string PolicyAsText(std::optional<Mechanisms> own);  // With commas.

// Those that Parse() takes without an "=".
std::vector<std::string> PolicyWords();

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_CHANGE_H_
