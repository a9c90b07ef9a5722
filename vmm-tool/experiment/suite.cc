// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/suite.h"

#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/parse.h"
#include "base/status.h"
#include "build/workspace.h"

namespace pvslice {
namespace {

constexpr size_t kMostSuiteBytes = 64 << 10;

std::string PlaceInSuite(const Path& origin, const toml::source_region& where) {
  return absl::StrCat(origin.string(), ":", where.begin.line);
}

bool IsPartName(const std::string& name) {
  return !name.empty() && name.front() != '-' &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
         });
}

absl::Status SetPartKey(const std::string& word, const toml::node& value,
                        SuitePart* part) {
  ASSIGN_OR_RETURN(
      const std::string key,
      Choose("key", word, {"name", "run", "lab_only", "headline"}));
  if (key == "lab_only" || key == "headline") {
    if (!value.is_boolean()) return BadInput(key, " must be true or false");
    (key == "headline" ? part->headline : part->lab_only) =
        value.value_or(false);
    return absl::OkStatus();
  }
  if (!value.is_string()) return BadInput(key, " must be a string");
  const std::string text = value.value_or(std::string());
  if (key == "run") {
    part->arguments =
        absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  } else if (IsPartName(text)) {
    part->name = text;
  } else {
    return BadInput("the name \"", text,
                    "\" must be of lower-case letters, digits and dashes");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<SuitePart>> PartsIn(const toml::table& root,
                                               const Path& origin) {
  for (const auto& [key, value] : root) {
    if (key != "part" || !value.is_array_of_tables()) {
      return BadInput(PlaceInSuite(origin, key.source()), ": \"",
                      std::string(key.str()),
                      "\" is not a [[part]], and a suite has nothing else");
    }
  }
  const toml::array* tables = root["part"].as_array();
  if (tables == nullptr) return BadInput(origin.string(), " has no [[part]]");
  std::vector<SuitePart> parts;
  std::set<std::string> names;
  for (const toml::node& table : *tables) {
    SuitePart& part = parts.emplace_back();
    for (const auto& [key, value] : *table.as_table()) {
      RETURN_IF_ERROR(
          WithContext(SetPartKey(std::string(key.str()), value, &part),
                      PlaceInSuite(origin, key.source())));
    }
    const std::string place = PlaceInSuite(origin, table.source());
    if (part.name.empty()) return BadInput(place, ": the part has no name");
    if (part.arguments.empty())
      return BadInput(place, ": the part ", part.name, " has nothing to run");
    if (!names.insert(part.name).second)
      return BadInput(place, ": there is a part ", part.name, " already");
  }
  return parts;
}

absl::StatusOr<std::vector<SuitePart>> ShippedSuite() {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::FromEnvironment());
  const Path file = workspace.data / "vmm-tool/suite.toml";
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMostSuiteBytes));
  return ParseSuite(text, file);
}

}  // namespace

absl::StatusOr<std::vector<SuitePart>> ParseSuite(std::string_view text,
                                                  const Path& origin) {
  try {
    return PartsIn(toml::parse(text), origin);
  } catch (const toml::parse_error& error) {
    return BadInput(PlaceInSuite(origin, error.source()), ": ",
                    std::string(error.description()));
  }
}

absl::StatusOr<std::vector<SuitePart>> SuiteParts(
    bool lab, const std::vector<std::string>& only) {
  ASSIGN_OR_RETURN(std::vector<SuitePart> parts, ShippedSuite());
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const SuitePart& part : parts) names.push_back(part.name);

  std::set<std::string> wanted;
  for (const std::string& name : only) {
    ASSIGN_OR_RETURN(const std::string chosen, Choose("part", name, names));
    wanted.insert(chosen);
  }
  for (const SuitePart& part : parts) {
    if (part.lab_only && !lab && wanted.contains(part.name))
      return BadInput("the part ", part.name, " needs --lab");
  }
  std::erase_if(parts, [&](const SuitePart& part) {
    return only.empty() ? part.lab_only && !lab : !wanted.contains(part.name);
  });
  return parts;
}

}  // namespace pvslice
