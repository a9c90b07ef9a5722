// SPDX-License-Identifier: GPL-2.0-or-later
// Words, numbers and times as users type them. Every failure is bad input.
#ifndef PVSLICE_BASE_PARSE_H_
#define PVSLICE_BASE_PARSE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace pvslice {

// The one of `choices` that `word` is, in any case; or an error that offers the
// nearest. `what` is a noun, such as "variant".
absl::StatusOr<std::string> Choose(const std::string& what,
                                   const std::string& word,
                                   const std::vector<std::string>& choices);

absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most);
absl::StatusOr<double> ParseNumber(const std::string& text, double least,
                                   double most);
// "300ms", "1.5s", or a bare number of seconds.
absl::StatusOr<absl::Duration> ParseTime(const std::string& text,
                                         absl::Duration least);
// "on", "true" or "yes", and their opposites.
absl::StatusOr<bool> ParseSwitch(const std::string& text);

}  // namespace pvslice

#endif  // PVSLICE_BASE_PARSE_H_
