// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the TOML that users write, with errors that give the file and line.
#ifndef PVSLICE_TOML_DOCUMENT_H_
#define PVSLICE_TOML_DOCUMENT_H_

#include <toml++/toml.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice {

// `origin` names the text in errors.
absl::StatusOr<toml::table> ParseToml(std::string_view text,
                                      const Path& origin);

// A string, a number or a truth, as text.
absl::StatusOr<std::string> TomlScalar(const toml::node& node);

// A lone value is a list of one.
absl::StatusOr<std::vector<std::string>> TomlList(const toml::node& node);

using TomlEntries =
    std::map<toml::source_position, std::pair<std::string, const toml::node*>>;

// In the file's order.
TomlEntries EntriesInOrder(const toml::table& table);

using TomlVisitor = std::function<absl::Status(const std::string& key,
                                               const toml::node& value)>;

// Visits the entries in the file's order, and puts the line in any error. Each
// key must be one of `keys`, in any case.
absl::Status ForEachKey(const Path& origin, const toml::table& table,
                        const std::vector<std::string>& keys,
                        const TomlVisitor& visit);

}  // namespace pvslice

#endif  // PVSLICE_TOML_DOCUMENT_H_
