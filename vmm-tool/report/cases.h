// SPDX-License-Identifier: GPL-2.0-or-later
// How a case is named and described to a reader.
#ifndef PVSLICE_REPORT_CASES_H_
#define PVSLICE_REPORT_CASES_H_

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "results/results.h"

namespace pvslice {

// The number in a setting's value: 1.5 for "1.5x" and for "1.5".
std::optional<double> SettingAsNumber(absl::string_view value);

// "load 2x, pooled" for "2x/placement=pooled". A load always follows that word,
// so that nobody takes it for a ratio.
std::string CaseLabel(const std::string& case_name);

// Whether the case's name starts with a load.
bool NamesALoad(const std::string& case_name);

// Without settings that are unset, and without those that the workload ignored:
// the first release stored every setting for every workload.
std::map<std::string, std::string> SettingsThatApply(const RunHeader& header,
                                                     const CaseInfo& info);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_CASES_H_
