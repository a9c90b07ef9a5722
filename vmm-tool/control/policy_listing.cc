// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_listing.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/table.h"
#include "host/json_output.h"

namespace pvslice::host {
namespace {

// A cell for each mechanism, after `cells`.
std::vector<std::string> WithStates(std::vector<std::string> cells,
                                    Mechanisms wanted, Mechanisms effective,
                                    bool lacks_flag) {
  for (const Mechanism& mechanism : kMechanisms) {
    if ((effective & mechanism.bit) == 0) {
      cells.emplace_back((wanted & mechanism.bit) != 0 ? "masked" : "off");
    } else {
      cells.emplace_back(mechanism.bit == kSlice && lacks_flag ? "no flag"
                                                               : "on");
    }
  }
  return cells;
}

}  // namespace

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
  if (sched_ext && wanted != 0)
    notes.emplace_back(
        "A sched_ext scheduler is loaded, so no VM gets anything.");
  Mechanisms masked = wanted & ~switched_on;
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
  table.rows.push_back(WithStates({"(host)", "", "default"},
                                  listing.host_default,
                                  listing.Given(listing.host_default), false));
  for (const PolicyListing::Row& row : listing.rows) {
    table.rows.push_back(WithStates({row.vm->name, absl::StrCat(row.vm->pid),
                                     row.policy.own ? "own" : "default"},
                                    listing.WantedBy(row), row.policy.effective,
                                    row.vm->LacksPvSlice()));
  }
  std::string text = TableAsText(table);
  if (listing.rows.empty()) text += "No KVM guests are running.\n";
  for (const std::string& note : listing.Notes())
    absl::StrAppend(&text, note, "\n");
  return text;
}

std::string PoliciesAsJson(const PolicyListing& listing) {
  Json vms = Json::array();
  for (const PolicyListing::Row& row : listing.rows) {
    vms.push_back({{"name", row.vm->name},
                   {"pid", row.vm->pid},
                   {"follows_default", !row.policy.own},
                   {"policy", MechanismNames(listing.WantedBy(row))},
                   {"effective", MechanismNames(row.policy.effective)}});
  }
  return Dump({{"default", MechanismNames(listing.host_default)},
               {"switched_on", MechanismNames(listing.switched_on)},
               {"vms", std::move(vms)},
               {"notes", listing.Notes()}},
              2);
}

}  // namespace pvslice::host
