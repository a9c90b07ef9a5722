// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/opening.h"

#include "absl/strings/str_cat.h"
#include "report/capacity_words.h"
#include "report/cases.h"

namespace pvslice {

std::vector<OpeningSection> Opening(const Analysis& analysis) {
  if (const std::optional<Capacity> capacity = FindCapacity(analysis)) {
    return {{ObjectiveInWords(*capacity), CapacityVerdicts(*capacity),
             CapacityTable(*capacity)}};
  }
  std::vector<OpeningSection> sections;
  for (CaseVerdicts& each : Verdicts(analysis, Coverage::kBrief)) {
    sections.push_back({CaseHeading(analysis.header, each.analysis->name) + ":",
                        std::move(each.verdicts)});
  }
  return sections;
}

std::string CaseHeading(const RunHeader& header, const std::string& case_name) {
  return absl::StrCat(NamesALoad(case_name) ? "At " : "In ",
                      CaseLabel(case_name),
                      header.emulated() ? " (emulated)" : "");
}

}  // namespace pvslice
