// SPDX-License-Identifier: GPL-2.0-or-later
// A matcher for the facts in a text, which leaves its wording free.
#ifndef PVSLICE_TESTS_UNIT_MENTIONS_H_
#define PVSLICE_TESTS_UNIT_MENTIONS_H_

#include <gmock/gmock.h>

#include <regex>
#include <string>

namespace pvslice {

// Matches a text that has all of `facts` on one line, in this order.
template <typename... Facts>
auto Mentions(const Facts&... facts) {
  const std::regex special(R"([.^$|()\[\]{}*+?\\])");
  std::string pattern;
  for (const char* fact : {static_cast<const char*>(facts)...})
    pattern += std::regex_replace(fact, special, R"(\$&)") + "[^\n]*";
  return testing::ContainsRegex(pattern);
}

}  // namespace pvslice

#endif  // PVSLICE_TESTS_UNIT_MENTIONS_H_
