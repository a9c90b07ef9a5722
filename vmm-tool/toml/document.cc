// SPDX-License-Identifier: GPL-2.0-or-later
#include "toml/document.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "base/parse.h"
#include "base/status.h"

namespace pvslice {
namespace {

constexpr int kMostDots = 100;

// The length of the TOML string that `text` starts with, quotes included.
size_t QuotedLength(std::string_view text) {
  const char quote = text[0];
  const std::string triple(3, quote);
  const bool multiline = text.starts_with(triple);
  for (size_t i = multiline ? 3 : 1; i < text.size(); ++i) {
    if (text[i] == '\\' && quote == '"') {
      ++i;
    } else if (!multiline && (text[i] == quote || text[i] == '\n')) {
      return text[i] == quote ? i + 1 : i;
    } else if (multiline && text.substr(i).starts_with(triple)) {
      // The string's own last characters may be quotes too.
      return std::min(text.find_first_not_of(quote, i), text.size());
    }
  }
  return text.size();
}

// The parser limits nested values, but recurses without limit on a.b.c.d keys.
// Gives the first line whose keys have too many dots, or 0.
int LineOfEndlessKey(std::string_view text) {
  int in_keys = 0;
  int pending = 0;  // A comma after these shows that they were a value's.
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') {
      i += QuotedLength(text.substr(i)) - 1;
    } else if (c == '#') {
      i = std::min(text.find('\n', i), text.size()) - 1;
    } else if (c == '=') {
      in_keys += std::exchange(pending, 0);
    } else if (c == ',') {
      pending = 0;
    } else if (c == '\n') {
      in_keys = pending = 0;
    } else if (c == '.' && in_keys + ++pending > kMostDots) {
      return 1 + static_cast<int>(std::ranges::count(text.substr(0, i), '\n'));
    }
  }
  return 0;
}

}  // namespace

absl::StatusOr<toml::table> ParseToml(std::string_view text,
                                      const Path& origin) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return BadInput(origin.string(), " is UTF-16; save it as UTF-8");
  if (const int line = LineOfEndlessKey(text); line > 0) {
    return BadInput(origin.string(), ":", line,
                    ": the keys have more than the limit of ", kMostDots,
                    " dots");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return BadInput(origin.string(), ":", error.source().begin.line, ": ",
                    std::string(error.description()));
  }
}

absl::StatusOr<std::string> TomlScalar(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return absl::StrCat(whole->get());
  if (const auto* real = node.as_floating_point())
    return absl::StrCat(real->get());
  if (const auto* truth = node.as_boolean())
    return truth->get() ? "true" : "false";
  return BadInput("the value must be a string, a number, true or false");
}

TomlEntries EntriesInOrder(const toml::table& table) {
  TomlEntries entries;
  for (const auto& [key, value] : table)
    entries[key.source().begin] = {std::string(key.str()), &value};
  return entries;
}

absl::StatusOr<std::vector<std::string>> TomlList(const toml::node& node) {
  const toml::array* array = node.as_array();
  if (array == nullptr) {
    ASSIGN_OR_RETURN(std::string word, TomlScalar(node));
    return std::vector<std::string>{std::move(word)};
  }
  if (array->empty()) return BadInput("the list is empty");
  std::vector<std::string> words;
  for (const toml::node& item : *array) {
    ASSIGN_OR_RETURN(words.emplace_back(), TomlScalar(item));
  }
  return words;
}

absl::Status ForEachKey(const Path& origin, const toml::table& table,
                        const std::vector<std::string>& keys,
                        const TomlVisitor& visit) {
  std::set<std::string> seen;
  for (const auto& [position, entry] : EntriesInOrder(table)) {
    const absl::StatusOr<std::string> key = Choose("key", entry.first, keys);
    absl::Status status = key.status();
    if (status.ok()) {
      status = seen.insert(*key).second ? visit(*key, *entry.second)
                                        : BadInput(*key, " is set twice");
    }
    if (status.ok()) continue;
    if (absl::StartsWith(status.message(), origin.string() + ":"))
      return status;
    return WithContext(status,
                       absl::StrCat(origin.string(), ":", position.line));
  }
  return absl::OkStatus();
}

}  // namespace pvslice
