// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/parameters.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/parse.h"
#include "base/status.h"

namespace pvslice::host {
namespace {

constexpr const char* kNoTuning = "defaults";

absl::Status CheckTuningValue(const std::string& name,
                              const std::string& value) {
  if (name == kPvSchedYield) return ParseSwitch(value).status();
  if (name == kThreadSlice) return ParseThreadSlice(value).status();
  return ParseInteger(value, 0, 1'000'000'000).status();
}

}  // namespace

std::vector<std::string> TuningNames() {
  return {kBaseSlice, kThreadSlice, kHaltPoll, kPvSchedYield};
}

absl::StatusOr<int> ParseThreadSlice(const std::string& ns) {
  return ParseInteger(ns, 100'000, 100'000'000);
}

absl::StatusOr<Parameters> ParseTuning(const std::vector<std::string>& words) {
  Parameters parameters;
  for (const std::string& word : words) {
    if (absl::EqualsIgnoreCase(word, kNoTuning)) continue;
    const std::pair<std::string, std::string> sides =
        absl::StrSplit(word, absl::MaxSplits('=', 1));
    ASSIGN_OR_RETURN(const std::string name,
                     Choose("parameter", sides.first, TuningNames()));
    RETURN_IF_ERROR(WithContext(CheckTuningValue(name, sides.second), name));
    parameters[name] = absl::AsciiStrToLower(sides.second);
  }
  return parameters;
}

std::string TuningAsText(const Parameters& parameters) {
  return parameters.empty()
             ? kNoTuning
             : absl::StrJoin(parameters, ",", absl::PairFormatter("="));
}

}  // namespace pvslice::host
