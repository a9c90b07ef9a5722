// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/system_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace pvslice::host {

absl::StatusOr<SystemFiles> SystemFiles::Open(const Path& root) {
  absl::StatusOr<Fd> fd = pvslice::Open(root, O_RDONLY | O_DIRECTORY);
  RETURN_IF_ERROR(AsBadInput(fd.status()));
  std::error_code ignored;
  SystemFiles files(root, *std::move(fd),
                    std::filesystem::equivalent(root, "/", ignored));
  if (!files.Has("proc") && !files.Has("sys")) {
    return BadInput(
        root.string(),
        " has neither proc nor sys in it; --root names the folder above them");
  }
  return files;
}

Fd SystemFiles::OpenForReading(const std::string& path) const {
  // A pipe in a copied tree must not block us.
  return Fd(
      openat(root_.get(), path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string SystemFiles::Line(const std::string& path) const {
  const Fd fd = OpenForReading(path);
  std::array<char, 1024> line;
  const ssize_t got = fd.valid() ? read(fd.get(), line.data(), line.size()) : 0;
  if (got <= 0) return "";
  return std::string(
      absl::StripTrailingAsciiWhitespace(absl::string_view(line.data(), got)));
}

std::string SystemFiles::Text(const std::string& path) const {
  constexpr size_t kLimit = size_t{1} << 20;
  const Fd fd = OpenForReading(path);
  std::string text;
  std::array<char, 4096> chunk;
  while (fd.valid() && text.size() < kLimit) {
    const ssize_t got = read(fd.get(), chunk.data(), chunk.size());
    if (got <= 0) break;
    text.append(chunk.data(), got);
  }
  absl::StripTrailingAsciiWhitespace(&text);
  return text;
}

std::optional<uint64_t> SystemFiles::Number(const std::string& path) const {
  return ParseNumber(Line(path));
}

std::optional<bool> SystemFiles::Switch(const std::string& path) const {
  const std::string value = Line(path);
  if (value.empty()) return std::nullopt;
  return value != "0" && value != "N";
}

Counters SystemFiles::NamedNumbers(const std::string& path) const {
  const std::string text = Text(path);
  const std::vector<absl::string_view> words = Words(text);
  Counters numbers;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    if (const auto number = ParseNumber(words[i + 1])) {
      numbers[std::string(words[i])] = *number;
    }
  }
  return numbers;
}

std::vector<std::string> SystemFiles::List(const std::string& path) const {
  const Fd fd(
      openat(root_.get(), path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY));
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> chunk;
  while (fd.valid()) {
    const ssize_t got = getdents64(fd.get(), chunk.data(), chunk.size());
    if (got <= 0) break;
    for (ssize_t at = 0; at < got;) {
      const auto* entry = reinterpret_cast<const dirent64*>(chunk.data() + at);
      const absl::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      at += entry->d_reclen;
    }
  }
  return names;
}

std::vector<int> SystemFiles::ListIds(const std::string& path) const {
  std::vector<int> ids;
  for (const std::string& name : List(path)) {
    if (int id = 0; absl::SimpleAtoi(name, &id) && id > 0) ids.push_back(id);
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

bool SystemFiles::Has(const std::string& path) const {
  return faccessat(root_.get(), path.c_str(), F_OK, 0) == 0;
}

double SystemFiles::Uptime() const {
  const std::string text = Line("proc/uptime");
  double seconds = 0;
  return absl::SimpleAtod(text.substr(0, text.find(' ')), &seconds) &&
                 seconds > 0 && seconds < 1e12
             ? seconds
             : 0;
}

std::optional<uint64_t> ParseNumber(absl::string_view text) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi(text, &number)) return std::nullopt;
  return number;
}

std::vector<absl::string_view> Words(absl::string_view text) {
  std::vector<absl::string_view> words;
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    const size_t length =
        std::find_if(text.begin(), text.end(), absl::ascii_isspace) -
        text.begin();
    words.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return words;
}

std::string Field(absl::string_view text, absl::string_view name) {
  for (size_t at = text.find(name); at != absl::string_view::npos;
       at = text.find(name, at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    absl::string_view rest = text.substr(at + name.size());
    rest = absl::StripAsciiWhitespace(rest.substr(0, rest.find('\n')));
    if (absl::ConsumePrefix(&rest, ":"))
      return std::string(absl::StripAsciiWhitespace(rest));
  }
  return "";
}

}  // namespace pvslice::host
