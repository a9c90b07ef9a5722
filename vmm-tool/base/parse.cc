// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/parse.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/printable.h"
#include "base/status.h"

namespace pvslice {
namespace {

size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string AsTyped(const std::string& text) {
  return "\"" + Printable(text.substr(0, 100)) + "\"";
}

}  // namespace

absl::StatusOr<std::string> Choose(const std::string& what,
                                   const std::string& word,
                                   const std::vector<std::string>& choices) {
  const std::string lower =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)).substr(0, 100);
  std::string nearest;
  size_t distance = SIZE_MAX;
  for (const std::string& choice : choices) {
    if (const size_t here = EditDistance(lower, absl::AsciiStrToLower(choice));
        here < distance) {
      nearest = choice;
      distance = here;
    }
  }
  if (distance == 0) return nearest;
  return BadInput("unknown ", what, " ", AsTyped(word), "; ",
                  distance <= 1 + nearest.size() / 3
                      ? "did you mean \"" + nearest + "\"?"
                      : "it can be " + absl::StrJoin(choices, ", "));
}

absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most) {
  int value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most)
    return value;
  return BadInput(AsTyped(text), " is not a whole number from ", least, " to ",
                  most);
}

absl::StatusOr<double> ParseNumber(const std::string& text, double least,
                                   double most) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && value >= least && value <= most)
    return value;
  return BadInput(AsTyped(text), " is not a number from ", least, " to ", most);
}

absl::StatusOr<absl::Duration> ParseTime(const std::string& text,
                                         absl::Duration least) {
  const std::string compact = absl::StrReplaceAll(
      absl::AsciiStrToLower(text), {{" ", ""}, {"µ", "u"}, {"μ", "u"}});
  absl::Duration value;
  if ((absl::ParseDuration(compact, &value) ||
       absl::ParseDuration(compact + "s", &value)) &&
      value >= least && value <= absl::Hours(24)) {
    return value;
  }
  return BadInput(AsTyped(text), " is not a time from ",
                  absl::FormatDuration(least),
                  " to 24h, such as \"500ms\" or \"2s\"");
}

absl::StatusOr<bool> ParseSwitch(const std::string& text) {
  if (bool value = false; absl::SimpleAtob(text, &value)) return value;
  ASSIGN_OR_RETURN(const std::string word,
                   Choose("value", text, {"off", "on"}));
  return word == "on";
}

}  // namespace pvslice
