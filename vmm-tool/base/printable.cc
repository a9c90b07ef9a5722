// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/printable.h"

#include <array>
#include <bit>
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
  static constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800,
                                                        0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t ones = std::countl_one(lead);
  const size_t length = ones == 0 ? 1 : ones;
  bool valid = ones != 1 && ones <= 4 && length <= text.size();
  uint32_t code = lead & (0x7fU >> ones);
  for (size_t i = 1; valid && i < length; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    valid = (next & 0xc0U) == 0x80;
    code = code << 6U | (next & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (!valid || code < kSmallest[ones] || code > 0x10ffff || surrogate) {
    text.remove_prefix(1);
    return {kReplacement, "\xef\xbf\xbd"};
  }
  const Character taken = {code, text.substr(0, length)};
  text.remove_prefix(length);
  return taken;
}

bool Within(uint32_t code, uint32_t first, uint32_t last) {
  return code >= first && code <= last;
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
    } else if (Within(code, 0x2028, 0x202e) || Within(code, 0x2066, 0x2069)) {
      absl::StrAppendFormat(&shown, "\\u%04x", code);
    } else {
      shown.append(bytes.data(), bytes.size());
    }
  }
  return shown;
}

int DisplayWidth(absl::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const uint32_t code = TakeCharacter(text).code;
    if (Within(code, 0x300, 0x36f)) continue;  // Combining accents.
    // The main East Asian and emoji blocks; wcwidth() would need a locale.
    const bool wide =
        Within(code, 0x2e80, 0xa4cf) || Within(code, 0xac00, 0xd7a3) ||
        Within(code, 0xff01, 0xff60) || Within(code, 0x1f300, 0x1faff);
    width += wide ? 2 : 1;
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
