// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prose.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/printable.h"
#include "results/quantity.h"

namespace pvslice {

std::vector<std::string> LinesOf(absl::string_view text) {
  constexpr int kTabStop = 8;
  const std::string unified = absl::StrReplaceAll(
      absl::StripTrailingAsciiWhitespace(text),
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\u2028", "\n"}, {"\u2029", "\n"}});
  std::vector<std::string> lines;
  for (const absl::string_view raw : absl::StrSplit(unified, '\n')) {
    std::string line;
    for (const absl::string_view cell : absl::StrSplit(raw, '\t')) {
      const std::string shown = Printable(cell);
      line += shown;
      line.append(kTabStop - DisplayWidth(shown) % kTabStop, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty() || !lines.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

std::string AsParagraph(absl::string_view text) {
  std::string paragraph = absl::StrJoin(LinesOf(text), " ");
  absl::RemoveExtraAsciiWhitespace(&paragraph);
  return paragraph;
}

std::string JoinWithAnd(const std::vector<std::string>& phrases) {
  if (phrases.size() < 2) return absl::StrJoin(phrases, "");
  return absl::StrCat(absl::StrJoin(phrases.begin(), phrases.end() - 1, ", "),
                      " and ", phrases.back());
}

std::string Counted(size_t count, const std::string& noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string SizeInWords(const Metric& metric, const Change& change) {
  const double difference = change.difference.value;
  if (difference == 0) return "the same";
  const char* side = difference > 0 ? " higher" : " lower";
  if (metric.by_difference || !change.ratio) {
    return FormatQuantity(std::abs(difference), metric.unit) + side;
  }
  const double ratio = change.ratio->value;
  if (ratio >= 2) return FormatNumber(ratio) + " times as high";
  const double percent = 100 * std::abs(ratio - 1);
  if (percent < 0.1) return absl::StrCat("under 0.1%", side);
  // Only a value of zero is 100% lower.
  if (ratio > 0 && ratio < 0.01) return absl::StrCat("over 99%", side);
  return absl::StrFormat("%.*f%%%s", percent < 1 ? 1 : 0, percent, side);
}

std::string WholePercent(double percent) {
  return std::abs(percent) < 1000 ? absl::StrFormat("%.0f%%", percent)
                                  : FormatQuantity(percent, "%");
}

std::string ShareInWords(double percent) {
  return WholePercent(percent) + " of the CPU time";
}

}  // namespace pvslice
