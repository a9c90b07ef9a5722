// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/printable.h"

#include <utf8proc.h>

#include <cstdint>

#include "absl/strings/str_format.h"

namespace pvslice {
namespace {

constexpr uint32_t kReplacement = 0xfffd;

struct Character {
  uint32_t code;
  absl::string_view bytes;
};

// Removes and returns the first character of non-empty text.
Character TakeCharacter(absl::string_view& text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                       std::ssize(text), &code);
  if (length <= 0) {
    text.remove_prefix(1);
    return {kReplacement, "\xef\xbf\xbd"};
  }
  const Character taken = {static_cast<uint32_t>(code), text.substr(0, length)};
  text.remove_prefix(length);
  return taken;
}

bool Within(uint32_t code, uint32_t first, uint32_t last) {
  return code >= first && code <= last;
}

// XML forbids U+FFFE and U+FFFF, and HTML the rest of them too.
bool IsNoncharacter(uint32_t code) {
  return Within(code, 0xfdd0, 0xfdef) || (code & 0xfffeU) == 0xfffe;
}

}  // namespace

std::string ValidUtf8(absl::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const absl::string_view bytes = TakeCharacter(text).bytes;
    valid.append(bytes.data(), bytes.size());
  }
  return valid;
}

std::string Printable(absl::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, bytes] = TakeCharacter(text);
    if (code < 0x20 || Within(code, 0x7f, 0x9f)) {
      absl::StrAppendFormat(&shown, "\\x%02x", code);
    } else if (Within(code, 0x2028, 0x202e) || Within(code, 0x2066, 0x2069) ||
               IsNoncharacter(code)) {
      shown += code > 0xffff ? absl::StrFormat("\\U%08x", code)
                             : absl::StrFormat("\\u%04x", code);
    } else {
      shown.append(bytes.data(), bytes.size());
    }
  }
  return shown;
}

int DisplayWidth(absl::string_view text) {
  int width = 0;
  while (!text.empty()) {
    width += utf8proc_charwidth(
        static_cast<utf8proc_int32_t>(TakeCharacter(text).code));
  }
  return width;
}

std::string PrintableLines(absl::string_view text) {
  std::string shown;
  for (size_t end = text.find('\n'); end != absl::string_view::npos;
       end = text.find('\n')) {
    shown += Printable(text.substr(0, end)) + "\n";
    text.remove_prefix(end + 1);
  }
  return shown + Printable(text);
}

}  // namespace pvslice
