// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/command_line.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/status.h"

namespace pvslice {

absl::StatusOr<std::vector<std::string>> OwnArguments() {
  ASSIGN_OR_RETURN(std::string line, ReadFile("/proc/self/cmdline"));
  if (!line.empty()) line.pop_back();  // The last word's terminator.
  return std::vector<std::string>(absl::StrSplit(line, '\0'));
}

std::string ShellWord(const std::string& word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("#%+,-./:=@_", c);
  };
  if (!word.empty() && word.front() != '#' && std::ranges::all_of(word, plain))
    return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace pvslice
