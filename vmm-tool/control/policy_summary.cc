// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_summary.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/printable.h"
#include "base/table.h"

namespace pvslice::host {
namespace {

std::string TruthCell(std::optional<bool> truth) {
  if (!truth.has_value()) return "";
  return *truth ? "true" : "false";
}

// Without a default in the file, a change of some mechanisms depends on the
// host.
std::string RulePolicyCell(const PolicyFile& file, const Rule& rule) {
  if (!rule.policy) return "";
  const std::optional<Mechanisms> most = file.PolicyOf(rule, kAllMechanisms);
  if (most == file.PolicyOf(rule, 0)) return PolicyAsText(most);
  std::string text = "default";
  for (const std::string& name : MechanismNames(rule.policy->change.added))
    absl::StrAppend(&text, ",", name, "=on");
  for (const std::string& name : MechanismNames(rule.policy->change.removed))
    absl::StrAppend(&text, ",", name, "=off");
  return text;
}

}  // namespace

std::string PolicyFileAsText(const PolicyFile& file) {
  std::string text = absl::StrCat(
      "default: ",
      file.host_default ? PolicyAsText(file.Default(0)) : "as the host has it",
      "\ntune: ", file.tuning.empty() ? "nothing" : TuningAsText(file.tuning),
      file.tuned_vms.empty()
          ? ""
          : ", for " + Printable(absl::StrJoin(file.tuned_vms, ", ")),
      "\n");
  if (file.rules.empty()) return text + "There are no rules.\n";
  Table table = {{{"rule"}}};
  for (const char* heading :
       {"name", "id", "uuid", "manager", "limited", "policy", "limit_intended"})
    table.columns.push_back({heading, false});
  for (const Rule& rule : file.rules) {
    table.rows.push_back(
        {absl::StrCat(table.rows.size() + 1), absl::StrJoin(rule.names, ", "),
         absl::StrJoin(rule.ids, ", "), absl::StrJoin(rule.uuids, ", "),
         absl::StrJoin(rule.managers, ", "), TruthCell(rule.limited),
         RulePolicyCell(file, rule), TruthCell(rule.limit_intended)});
  }
  DropEmptyColumns(table);
  return text + TableAsText(table);
}

}  // namespace pvslice::host
