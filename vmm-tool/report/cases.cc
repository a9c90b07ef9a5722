// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/cases.h"

#include <cmath>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace pvslice {
namespace {

using SettingTexts = std::map<std::string, std::string>;

// These are facts about stored files, so no later workload belongs here.
void EraseIgnoredByFirstRelease(const std::string& workload,
                                SettingTexts& settings) {
  if (workload != "amqp") {
    for (const char* name :
         {"producers", "consumers", "size", "in_flight", "rate", "busy_wait"}) {
      settings.erase(name);
    }
  }
  if (workload != "abuse") settings.erase("abuse");
  if (workload == "command") settings.erase("threads");
}

}  // namespace

std::optional<double> SettingAsNumber(absl::string_view value) {
  double number = 0;
  if (absl::SimpleAtod(absl::StripSuffix(value, "x"), &number) &&
      std::isfinite(number)) {
    return number;
  }
  return std::nullopt;
}

bool NamesALoad(const std::string& case_name) {
  const std::string first = case_name.substr(0, case_name.find('/'));
  return absl::EndsWith(first, "x") && SettingAsNumber(first);
}

std::string CaseLabel(const std::string& case_name) {
  if (!NamesALoad(case_name)) return "case " + case_name;
  std::vector<absl::string_view> parts = absl::StrSplit(case_name, '/');
  for (absl::string_view& part : parts)
    absl::ConsumePrefix(&part, "placement=");
  return "load " + absl::StrJoin(parts, ", ");
}

SettingTexts SettingsThatApply(const RunHeader& header, const CaseInfo& info) {
  SettingTexts settings = info.settings;
  // No workload has both, so a case that lists both lists everything.
  const auto workload = header.environment.find("workload");
  if (settings.contains("busy_wait") && settings.contains("abuse") &&
      workload != header.environment.end()) {
    EraseIgnoredByFirstRelease(workload->second, settings);
  }
  if (info.alone == info.name && info.vms <= 1) {
    settings.erase("neighbour");
    settings.erase("neighbour_weight");
  }
  std::erase_if(settings, [](const auto& setting) {
    const auto& [name, value] = setting;
    return value.empty() || (name == "quota" && value == "0") ||
           (value == "off" && (name == "realtime" || name == "idle_priority" ||
                               name == "core_scheduling"));
  });
  return settings;
}

}  // namespace pvslice
