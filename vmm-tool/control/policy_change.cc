// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_change.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/parse.h"
#include "base/status.h"

namespace pvslice::host {
namespace {

// Zero if it is not a mechanism's name.
Mechanisms BitOf(const std::string& name) {
  for (const Mechanism& mechanism : kMechanisms) {
    if (name == mechanism.name) return mechanism.bit;
  }
  return 0;
}

absl::Status AddAssignment(const std::string& word, const std::string& value,
                           PolicyChange& change) {
  ASSIGN_OR_RETURN(const std::string name,
                   Choose("mechanism", word, MechanismNames(kAllMechanisms)));
  const absl::StatusOr<bool> on = ParseSwitch(value);
  RETURN_IF_ERROR(WithContext(on.status(), name));
  (*on ? change.added : change.removed) |= BitOf(name);
  if ((change.added & change.removed) != 0)
    return BadInput(name, " cannot be both on and off");
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> PolicyWords() {
  std::vector<std::string> words = MechanismNames(kAllMechanisms);
  words.insert(words.begin(), {"on", "off", "default"});
  return words;
}

std::vector<std::string> PolicyAsWords(std::optional<Mechanisms> own) {
  if (!own) return {"default"};
  if (own == kAllMechanisms) return {"on"};
  if (own == 0U) return {"off"};
  return MechanismNames(*own);
}

std::string PolicyAsText(std::optional<Mechanisms> own) {
  return absl::StrJoin(PolicyAsWords(own), ",");
}

absl::StatusOr<PolicyChange> PolicyChange::Parse(
    const std::vector<std::string>& words) {
  PolicyChange change;
  std::vector<std::string> starts;
  for (const std::string& word : words) {
    if (const size_t sign = word.find('='); sign != std::string::npos) {
      RETURN_IF_ERROR(
          AddAssignment(word.substr(0, sign), word.substr(sign + 1), change));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string start,
                     Choose("policy", word, PolicyWords()));
    starts.push_back(start);
    if (start == "default") {
      change.from_default = true;
    } else {
      change.from = change.from.value_or(0) |
                    (start == "on" ? kAllMechanisms : BitOf(start));
    }
  }
  // Above all "spread off", which must not turn everything else off.
  if (starts.size() > 1 && std::ranges::count(starts, 0U, BitOf) > 0) {
    return BadInput("\"", absl::StrJoin(starts, " "),
                    "\" is more than one policy; to change one mechanism, "
                    "write MECHANISM=on or MECHANISM=off");
  }
  return change;
}

std::optional<Mechanisms> PolicyChange::Apply(std::optional<Mechanisms> own,
                                              Mechanisms host_default) const {
  if (from || from_default) own = from;
  if ((added | removed) == 0) return own;
  return (own.value_or(host_default) | added) & ~removed;
}

}  // namespace pvslice::host
