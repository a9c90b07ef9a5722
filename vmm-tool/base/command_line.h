// SPDX-License-Identifier: GPL-2.0-or-later
// Command lines: our own, and words as a shell takes them.
#ifndef PVSLICE_BASE_COMMAND_LINE_H_
#define PVSLICE_BASE_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice {

// As we were started, with the program's name first.
absl::StatusOr<std::vector<std::string>> OwnArguments();

// Quoted, unless a shell would take it as it is.
std::string ShellWord(const std::string& word);

}  // namespace pvslice

#endif  // PVSLICE_BASE_COMMAND_LINE_H_
