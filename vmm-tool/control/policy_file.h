// SPDX-License-Identifier: GPL-2.0-or-later
// The operator's lasting choices: the host's default, the settings of `tune`,
// and rules for VMs. docs/policy.md gives the format.
#ifndef PVSLICE_CONTROL_POLICY_FILE_H_
#define PVSLICE_CONTROL_POLICY_FILE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "control/parameters.h"
#include "control/policy_change.h"
#include "host/vm_scanner.h"

namespace pvslice::host {

inline constexpr const char* kPolicyFile = "etc/pvslice/policy.toml";
inline constexpr int kPolicyFileVersion = 1;
inline constexpr size_t kMostPolicyBytes = size_t{1} << 20;

// Both count from 1, and columns count characters.
struct TextPlace {
  int line = 0;
  int column = 0;
};

struct WrittenPolicy {
  PolicyChange change;
  TextPlace begin;
  TextPlace end;  // Just after the value.
};

struct Rule {
  int line = 0;

  // A VM must fit each of these that is given, by any one of a list's values.
  std::vector<std::string> names;
  std::vector<std::string> ids;
  std::vector<std::string> uuids;
  std::vector<std::string> managers;
  std::optional<bool> limited;

  std::optional<WrittenPolicy> policy;
  std::optional<bool> limit_intended;

  bool Matches(const VmProcess& vm) const;
};

struct PolicyFile {
  int version_line = 0;  // Zero if it has none.
  std::optional<WrittenPolicy> host_default;
  Parameters tuning;
  std::vector<std::string> tuned_vms;  // Names, IDs or UUIDs; none means all.
  std::vector<Rule> rules;

  // The last rule that matches and has a policy, or null.
  const Rule* RuleFor(const VmProcess& vm) const;

  // The rule that marks the VM's limits as intended, or null.
  const Rule* RuleIntendingLimitOf(const VmProcess& vm) const;

  // The file's, or else `present`.
  Mechanisms Default(Mechanisms present) const;

  // The own policy that a rule gives. Absent stands for following the default.
  std::optional<Mechanisms> PolicyOf(const Rule& rule,
                                     Mechanisms present_default) const;

  bool Tunes(const VmProcess& vm) const;
};

// Every failure is bad input, and gives `origin` and the line.
absl::StatusOr<PolicyFile> ParsePolicyFile(std::string_view text,
                                           const Path& origin);

// Absent if there is no such file.
absl::StatusOr<std::optional<std::string>> ReadPolicyText(const Path& file);

// A host without the file has no choices.
absl::StatusOr<PolicyFile> LoadPolicyFile(const Path& root);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_FILE_H_
