// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/printable.h"
#include "base/table.h"
#include "host/json_output.h"

namespace pvslice::host {
namespace {

// A cell for each mechanism, after `cells`.
std::vector<std::string> WithStates(std::vector<std::string> cells,
                                    Mechanisms wanted, Mechanisms effective,
                                    Mechanisms once_it_runs, bool lacks_flag) {
  for (const Mechanism& mechanism : kMechanisms) {
    if (effective == 0 && (once_it_runs & mechanism.bit) != 0) {
      cells.emplace_back("not yet");
    } else if ((effective & mechanism.bit) == 0) {
      cells.emplace_back((wanted & mechanism.bit) != 0 ? "masked" : "off");
    } else {
      cells.emplace_back(mechanism.bit == kSlice && lacks_flag ? "no flag"
                                                               : "on");
    }
  }
  return cells;
}

std::string RulingCell(const std::optional<PolicyListing::Ruling>& ruling) {
  if (!ruling) return "";
  return absl::StrCat("line ", ruling->line,
                      ruling->in_force ? "" : ", not in force");
}

Json RulingJson(const std::optional<PolicyListing::Ruling>& ruling) {
  if (!ruling) return nullptr;
  return {{"line", ruling->line}, {"in_force", ruling->in_force}};
}

// Names are matched exactly, so such a rule does nothing.
void NoteNamesInOtherCase(const PolicyListing& listing,
                          std::vector<std::string>& notes) {
  std::map<std::string, std::set<std::string>> running;
  for (const PolicyListing::Row& row : listing.rows)
    running[absl::AsciiStrToLower(row.vm->name)].insert(row.vm->name);
  for (const Rule& rule : listing.file->rules) {
    for (const std::string& name : rule.names) {
      const auto like = running.find(absl::AsciiStrToLower(name));
      if (like == running.end() || like->second.contains(name)) continue;
      notes.push_back(absl::StrCat("The rule at line ", rule.line, " names \"",
                                   name, "\", which does not match \"",
                                   *like->second.begin(), "\"."));
    }
  }
}

}  // namespace

std::optional<PolicyListing::Ruling> PolicyListing::RulingOnDefault() const {
  if (!file.ok() || !file->host_default) return std::nullopt;
  return Ruling{file->host_default->begin.line,
                file->Default(host_default) == host_default};
}

std::optional<PolicyListing::Ruling> PolicyListing::RulingOn(
    const Row& row) const {
  const Rule* rule = file.ok() ? file->RuleFor(*row.vm) : nullptr;
  if (rule == nullptr) return std::nullopt;
  return Ruling{rule->line,
                file->PolicyOf(*rule, host_default) == row.policy.own};
}

std::vector<std::string> PolicyListing::Notes() const {
  Mechanisms wanted = host_default;
  Mechanisms stranded = host_default & ~Effective(host_default, kAllMechanisms);
  for (const Row& row : rows) {
    wanted |= WantedBy(row);
    stranded |= WantedBy(row) & ~Effective(WantedBy(row), kAllMechanisms);
  }
  const auto names = [](Mechanisms mask) {
    return absl::StrJoin(MechanismNames(mask), ", ");
  };
  std::vector<std::string> notes;
  if (file.ok()) {
    NoteNamesInOtherCase(*this, notes);
  } else {
    notes.push_back(absl::StrCat("The policy file cannot be used: ",
                                 file.status().message()));
  }
  if (stopped && switched_on == 0) {
    notes.emplace_back(
        "The host is stopped, so no VM gets anything until `pvslice policy "
        "--resume`.");
    return notes;
  }
  if (stopped) {
    notes.emplace_back(
        "The host is meant to be stopped, but its switches are on; run "
        "`pvslice policy --stop`, and enable pvslice-policy.service.");
  }
  if (sched_ext && wanted != 0)
    notes.emplace_back(
        "A sched_ext scheduler is loaded, so no VM gets anything.");
  if (const Mechanisms lacking = wanted & ~supported; lacking != 0)
    notes.push_back(
        absl::StrCat("No VM gets ", names(lacking),
                     ", which needs our patched kernel to schedule the host."));
  Mechanisms masked = wanted & supported & ~switched_on;
  for (const Mechanism& mechanism : kMechanisms) {
    if ((switched_on & mechanism.bit) != 0) continue;
    const Mechanisms by_this =
        masked & (mechanism.bit == kRankedYield ? kAllMechanisms & ~kSlice
                                                : mechanism.bit);
    if (by_this == 0) continue;
    masked &= ~by_this;
    notes.push_back(
        absl::StrCat("The host's switch kvm.", mechanism.host_switch,
                     " is off, so no VM gets ", names(by_this), "."));
  }
  if ((stranded & kNeedRankedYield) != 0) {
    notes.push_back(absl::StrCat("A VM without ranked_yield does not get ",
                                 names(stranded), "."));
  }
  return notes;
}

std::string PoliciesAsText(const PolicyListing& listing) {
  Table table = {{{"VM", false}, {"PID"}, {"policy", false}}};
  for (const Mechanism& mechanism : kMechanisms)
    table.columns.push_back({mechanism.name, false});
  table.columns.push_back({"rule", false});
  table.rows.push_back(
      WithStates({"(host)", "", "default"}, listing.host_default,
                 listing.Given(listing.host_default), 0, false));
  table.rows.back().push_back(RulingCell(listing.RulingOnDefault()));
  for (const PolicyListing::Row& row : listing.rows) {
    const Mechanisms wanted = listing.WantedBy(row);
    table.rows.push_back(WithStates({row.vm->name, absl::StrCat(row.vm->pid),
                                     row.policy.own ? "own" : "default"},
                                    wanted, row.policy.effective,
                                    listing.Given(wanted),
                                    row.vm->LacksPvSlice()));
    table.rows.back().push_back(RulingCell(listing.RulingOn(row)));
  }
  if (std::ranges::all_of(
          table.rows, [](const auto& cells) { return cells.back().empty(); })) {
    table.columns.pop_back();
    for (std::vector<std::string>& cells : table.rows) cells.pop_back();
  }
  std::string text = TableAsText(table);
  if (listing.rows.empty()) text += "No KVM guests are running.\n";
  for (const std::string& note : listing.Notes())
    absl::StrAppend(&text, Printable(note), "\n");
  return text;
}

std::string PoliciesAsJson(const PolicyListing& listing) {
  Json vms = Json::array();
  for (const PolicyListing::Row& row : listing.rows) {
    vms.push_back({{"name", row.vm->name},
                   {"pid", row.vm->pid},
                   {"follows_default", !row.policy.own},
                   {"policy", MechanismNames(listing.WantedBy(row))},
                   {"effective", MechanismNames(row.policy.effective)},
                   {"rule", RulingJson(listing.RulingOn(row))}});
  }
  return Dump({{"default", MechanismNames(listing.host_default)},
               {"default_rule", RulingJson(listing.RulingOnDefault())},
               {"stopped", listing.stopped},
               {"switched_on", MechanismNames(listing.switched_on)},
               {"vms", std::move(vms)},
               {"notes", listing.Notes()}},
              2);
}

}  // namespace pvslice::host
