// SPDX-License-Identifier: GPL-2.0-or-later
// Reads /proc and /sys, or a copy of them. Any file may be missing, forbidden
// or gone a moment later, so absence is an answer and not an error.
#ifndef PVSLICE_HOST_SYSTEM_FILES_H_
#define PVSLICE_HOST_SYSTEM_FILES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/counters.h"
#include "base/file.h"

namespace pvslice::host {

// Paths are relative to the root: "proc/uptime".
class SystemFiles {
 public:
  static absl::StatusOr<SystemFiles> Open(const Path& root);

  const Path& root() const { return path_; }

  // Whether this is the running system, whose processes can be asked directly.
  bool is_own_system() const { return is_own_system_; }

  // The first MiB, without trailing white space; empty if it cannot be read.
  std::string Text(const std::string& path) const;
  // The same with one read, for a file known to be a short line.
  std::string Line(const std::string& path) const;
  std::optional<uint64_t> Number(const std::string& path) const;
  // Whether a module's parameter is on: neither 0 nor N.
  std::optional<bool> Switch(const std::string& path) const;
  // A file of "name number" lines.
  Counters NamedNumbers(const std::string& path) const;
  // The names in a folder, in no order.
  std::vector<std::string> List(const std::string& path) const;
  // Those that are numbers, rising.
  std::vector<int> ListIds(const std::string& path) const;
  bool Has(const std::string& path) const;
  // In seconds; zero if unknown. It stands still in a copy.
  double Uptime() const;

 private:
  SystemFiles(Path path, Fd root, bool is_own_system)
      : path_(std::move(path)),
        root_(std::move(root)),
        is_own_system_(is_own_system) {}

  Fd OpenForReading(const std::string& path) const;

  Path path_;
  Fd root_;
  bool is_own_system_;
};

std::optional<uint64_t> ParseNumber(absl::string_view text);

// Split at white space.
std::vector<absl::string_view> Words(absl::string_view text);

// The value of the first "name: value" line, as in status and cpuinfo.
std::string Field(absl::string_view text, absl::string_view name);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_SYSTEM_FILES_H_
