// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_file.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/parse.h"
#include "base/status.h"
#include "control/live_tuning.h"
#include "toml/document.h"

namespace pvslice::host {
namespace {

using Texts = std::vector<std::string>;

constexpr const char* kNoManager = "none";

// A fraction or a date would not come back as it was written.
absl::StatusOr<Texts> ReadNames(const std::string& key,
                                const toml::node& value) {
  const auto is_name = [](const toml::node& item) {
    return item.is_integer() || !item.value_or(std::string()).empty();
  };
  const toml::array* list = value.as_array();
  if (list != nullptr ? !std::all_of(list->begin(), list->end(), is_name)
                      : !is_name(value))
    return BadInput(
        key, " takes text in quotes that is not empty, or a list of such");
  return TomlList(value);
}

absl::StatusOr<std::string> ReadUuid(const std::string& text) {
  const std::string uuid =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  std::string shape = uuid;
  std::ranges::replace_if(shape, absl::ascii_isxdigit, '0');
  if (shape == "00000000-0000-0000-0000-000000000000") return uuid;
  return BadInput("\"", text.substr(0, 100),
                  "\" is not a UUID, which has 8-4-4-4-12 hexadecimal digits");
}

absl::StatusOr<bool> ReadTruth(const std::string& key,
                               const toml::node& value) {
  const absl::StatusOr<bool> truth =
      ParseSwitch(TomlScalar(value).value_or(""));
  if (truth.ok()) return *truth;
  return BadInput(key, " takes true or false");
}

absl::StatusOr<WrittenPolicy> ReadWrittenPolicy(const toml::node& value) {
  Texts words;
  if (const auto* truth = value.as_boolean()) {
    words = {truth->get() ? "on" : "off"};
  } else {
    ASSIGN_OR_RETURN(const Texts items, TomlList(value));
    for (const std::string& item : items) {
      for (const absl::string_view word : absl::StrSplit(item, ','))
        words.emplace_back(absl::StripAsciiWhitespace(word));
    }
  }
  ASSIGN_OR_RETURN(const PolicyChange change, PolicyChange::Parse(words));
  const auto place = [](const toml::source_position& at) {
    return TextPlace{static_cast<int>(at.line), static_cast<int>(at.column)};
  };
  return WrittenPolicy{change, place(value.source().begin),
                       place(value.source().end)};
}

absl::Status ReadRuleKey(const std::string& key, const toml::node& value,
                         Rule& rule) {
  if (key == "policy") {
    ASSIGN_OR_RETURN(rule.policy, ReadWrittenPolicy(value));
  } else if (key == "limited") {
    ASSIGN_OR_RETURN(rule.limited, ReadTruth(key, value));
  } else if (key == "limit_intended") {
    ASSIGN_OR_RETURN(rule.limit_intended, ReadTruth(key, value));
  } else if (key == "name") {
    ASSIGN_OR_RETURN(rule.names, ReadNames(key, value));
  } else if (key == "id") {
    ASSIGN_OR_RETURN(rule.ids, ReadNames(key, value));
  } else if (key == "uuid") {
    ASSIGN_OR_RETURN(rule.uuids, ReadNames(key, value));
    for (std::string& uuid : rule.uuids) {
      ASSIGN_OR_RETURN(uuid, ReadUuid(uuid));
    }
  } else {
    Texts known = ManagerNames();
    known.emplace_back(kNoManager);
    ASSIGN_OR_RETURN(rule.managers, ReadNames(key, value));
    for (std::string& manager : rule.managers) {
      ASSIGN_OR_RETURN(manager, Choose("manager", manager, known));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Rule> ReadRule(const Path& origin, const toml::table& table) {
  Rule rule = {.line = static_cast<int>(table.source().begin.line)};
  RETURN_IF_ERROR(ForEachKey(
      origin, table,
      {"name", "id", "uuid", "manager", "limited", "policy", "limit_intended"},
      [&](const std::string& key, const toml::node& value) {
        return ReadRuleKey(key, value, rule);
      }));
  const std::string where = absl::StrCat(origin.string(), ":", rule.line, ": ");
  if (rule.names.empty() && rule.ids.empty() && rule.uuids.empty() &&
      rule.managers.empty() && !rule.limited.has_value())
    return BadInput(
        where,
        "the rule names no VMs; give it a name, id, uuid, manager or limited");
  if (!rule.policy && !rule.limit_intended.has_value())
    return BadInput(
        where, "the rule chooses nothing; give it a policy or limit_intended");
  return rule;
}

absl::Status ReadTuneKey(const std::string& key, const toml::node& value,
                         PolicyFile& file) {
  if (key == "vms") {
    ASSIGN_OR_RETURN(file.tuned_vms, ReadNames(key, value));
    return absl::OkStatus();
  }
  // As text, a fraction would be rounded.
  if (value.is_floating_point())
    return BadInput(key, " takes a whole number of nanoseconds");
  ASSIGN_OR_RETURN(const std::string text, TomlScalar(value));
  ASSIGN_OR_RETURN(file.tuning[key], CheckedTuningValue(key, text));
  return absl::OkStatus();
}

absl::Status ReadTopKey(const Path& origin, const std::string& key,
                        const toml::node& value, PolicyFile& file) {
  if (key == "version") {
    file.version_line = static_cast<int>(value.source().end.line);
    ASSIGN_OR_RETURN(const std::string text, TomlScalar(value));
    return WithContext(ParseInteger(text, 1, kPolicyFileVersion).status(), key);
  }
  if (key == "default") {
    ASSIGN_OR_RETURN(file.host_default, ReadWrittenPolicy(value));
    return file.host_default->change.from_default
               ? BadInput("default takes on, off or mechanisms")
               : absl::OkStatus();
  }
  if (key == "tune") {
    if (!value.is_table())
      return BadInput("write tune's settings under [tune]");
    return ForEachKey(origin, *value.as_table(),
                      {kBaseSlice, kThreadSlice, kHaltPoll, "vms"},
                      [&](const std::string& name, const toml::node& setting) {
                        return ReadTuneKey(name, setting, file);
                      });
  }
  if (!value.is_array_of_tables())
    return BadInput("begin each rule with [[rule]]");
  for (const toml::node& table : *value.as_array()) {
    ASSIGN_OR_RETURN(file.rules.emplace_back(),
                     ReadRule(origin, *table.as_table()));
  }
  return absl::OkStatus();
}

bool Lists(const Texts& values, const std::string& value) {
  return std::ranges::find(values, value) != values.end();
}

bool ListsUuid(const Texts& values, const std::string& uuid) {
  return std::ranges::any_of(values, [&](const std::string& value) {
    return absl::EqualsIgnoreCase(value, uuid);
  });
}

template <typename Choice>
const Rule* LastRuleWith(Choice Rule::* choice, const std::vector<Rule>& rules,
                         const VmProcess& vm) {
  for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
    if (((*rule).*choice).has_value() && rule->Matches(vm)) return &*rule;
  }
  return nullptr;
}

}  // namespace

bool Rule::Matches(const VmProcess& vm) const {
  const Identity& identity = vm.identity;
  return (names.empty() || Lists(names, identity.name)) &&
         (ids.empty() || Lists(ids, identity.id)) &&
         (uuids.empty() || ListsUuid(uuids, identity.uuid)) &&
         (managers.empty() ||
          Lists(managers, identity.manager == Manager::kNone
                              ? kNoManager
                              : ManagerName(identity.manager))) &&
         (!limited.has_value() || *limited != vm.quotas.empty());
}

const Rule* PolicyFile::RuleFor(const VmProcess& vm) const {
  return LastRuleWith(&Rule::policy, rules, vm);
}

const Rule* PolicyFile::RuleIntendingLimitOf(const VmProcess& vm) const {
  const Rule* rule = LastRuleWith(&Rule::limit_intended, rules, vm);
  return rule != nullptr && *rule->limit_intended ? rule : nullptr;
}

Mechanisms PolicyFile::Default(Mechanisms present) const {
  if (!host_default) return present;
  return host_default->change.Apply(std::nullopt, kAllMechanisms)
      .value_or(kAllMechanisms);
}

std::optional<Mechanisms> PolicyFile::PolicyOf(
    const Rule& rule, Mechanisms present_default) const {
  return rule.policy->change.Apply(std::nullopt, Default(present_default));
}

bool PolicyFile::Tunes(const VmProcess& vm) const {
  return tuned_vms.empty() || Lists(tuned_vms, vm.identity.name) ||
         Lists(tuned_vms, vm.identity.id) ||
         ListsUuid(tuned_vms, vm.identity.uuid);
}

absl::StatusOr<PolicyFile> ParsePolicyFile(std::string_view text,
                                           const Path& origin) {
  ASSIGN_OR_RETURN(const toml::table root, ParseToml(text, origin));
  // First, because a later version may have keys that this one lacks.
  if (root["version"].value_or(int64_t{1}) > kPolicyFileVersion) {
    return BadInput(origin.string(), ":",
                    root["version"].node()->source().begin.line,
                    ": the file is of a later version than ",
                    kPolicyFileVersion, "; it needs a newer pvslice");
  }
  PolicyFile file;
  RETURN_IF_ERROR(
      ForEachKey(origin, root, {"version", "default", "tune", "rule"},
                 [&](const std::string& key, const toml::node& value) {
                   return ReadTopKey(origin, key, value, file);
                 }));
  return file;
}

absl::StatusOr<std::optional<std::string>> ReadPolicyText(const Path& file) {
  std::error_code error;
  const std::filesystem::file_type type =
      std::filesystem::status(file, error).type();
  if (type == std::filesystem::file_type::not_found) return std::nullopt;
  if (!error && type != std::filesystem::file_type::regular)
    return BadInput(file.string(), " is not an ordinary file");
  absl::StatusOr<std::string> text = ReadFile(file, kMostPolicyBytes);
  RETURN_IF_ERROR(AsBadInput(text.status()));
  return *std::move(text);
}

absl::StatusOr<PolicyFile> LoadPolicyFile(const Path& root) {
  ASSIGN_OR_RETURN(const std::optional<std::string> text,
                   ReadPolicyText(root / kPolicyFile));
  return text ? ParsePolicyFile(*text, root / kPolicyFile) : PolicyFile();
}

}  // namespace pvslice::host
