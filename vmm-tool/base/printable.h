// SPDX-License-Identifier: GPL-2.0-or-later
// Makes names that came from users, guests or files safe to print.
#ifndef PVSLICE_BASE_PRINTABLE_H_
#define PVSLICE_BASE_PRINTABLE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace pvslice {

// Puts U+FFFD in place of each byte that is not part of well-formed UTF-8.
std::string ValidUtf8(absl::string_view text);

// Valid UTF-8 on one line: control characters, those that reorder the text
// around them and those that XML forbids are spelt out as \x1b or \u202e.
std::string Printable(absl::string_view text);

// The terminal columns that printable text takes.
int DisplayWidth(absl::string_view text);

// The same as Printable(), for a message whose line breaks are to stay.
std::string PrintableLines(absl::string_view text);

}  // namespace pvslice

#endif  // PVSLICE_BASE_PRINTABLE_H_
