// SPDX-License-Identifier: GPL-2.0-or-later
// Reads an experiment from TOML.
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "absl/strings/match.h"
#include "base/status.h"
#include "base/tree.h"
#include "experiment/experiment.h"
#include "experiment/variant.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMostBytes = 64 << 10;
constexpr int kMostDots = 100;

absl::StatusOr<std::string> Scalar(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return absl::StrCat(whole->get());
  if (const auto* real = node.as_floating_point())
    return absl::StrCat(real->get());
  return BadInput("the value must be a string or a number");
}

// A lone value is a list of one.
absl::StatusOr<Words> List(const toml::node& node) {
  const toml::array* array = node.as_array();
  if (array == nullptr) {
    ASSIGN_OR_RETURN(std::string word, Scalar(node));
    return Words{std::move(word)};
  }
  if (array->empty()) return BadInput("the list is empty");
  Words words;
  for (const toml::node& item : *array) {
    ASSIGN_OR_RETURN(words.emplace_back(), Scalar(item));
  }
  return words;
}

class Reader {
 public:
  explicit Reader(Path origin) : origin_(std::move(origin)) {
    experiment_.name = origin_.stem();
  }

  absl::StatusOr<Experiment> Read(const toml::table& root) && {
    // First, because a later version may have keys that this one lacks.
    if (root["version"].value_or(int64_t{1}) > kExperimentVersion) {
      return BadInput(origin_.string(), " is of a later version than ",
                      kExperimentVersion, "; it needs a newer pvslice");
    }
    Words keys = {"version",  "name",   "description", "workload", "command",
                  "variants", "runs",   "host_cpus",   "matrix",   "case",
                  "kernel",   "initrd", "disk"};
    for (const std::string& name : SettingNames()) keys.push_back(name);
    RETURN_IF_ERROR(ForEach(
        root, keys, [&](const std::string& key, const toml::node& value) {
          return ReadTop(key, value);
        }));
    if (experiment_.workload.empty() && !experiment_.command.empty())
      experiment_.workload = "command";
    if (experiment_.workload.empty())
      return BadInput(origin_.string(), " names no workload");
    if ((experiment_.workload == "command") == experiment_.command.empty()) {
      return BadInput(
          origin_.string(),
          ": the key \"command\" goes with the workload \"command\"");
    }
    return std::move(experiment_);
  }

 private:
  using Visit =
      std::function<absl::Status(const std::string&, const toml::node&)>;

  // Visits the entries in the file's order, and puts the line in any error.
  absl::Status ForEach(const toml::table& table, const Words& keys,
                       const Visit& visit) const {
    std::map<toml::source_position, std::pair<std::string, const toml::node*>>
        entries;
    for (const auto& [key, value] : table)
      entries[key.source().begin] = {std::string(key.str()), &value};
    std::set<std::string> seen;
    for (const auto& [position, entry] : entries) {
      const absl::StatusOr<std::string> key = Choose("key", entry.first, keys);
      absl::Status status = key.status();
      if (status.ok()) {
        status = seen.insert(*key).second ? visit(*key, *entry.second)
                                          : BadInput(*key, " is set twice");
      }
      if (status.ok()) continue;
      if (absl::StartsWith(status.message(), origin_.string() + ":"))
        return status;
      return WithContext(status,
                         absl::StrCat(origin_.string(), ":", position.line));
    }
    return absl::OkStatus();
  }

  Path Beside(const std::string& name) const {
    if (const char* home = getenv("HOME");
        home != nullptr && name.starts_with("~/"))
      return Resolved(home + name.substr(1));
    return name.empty() ? Path() : Resolved(origin_.parent_path() / name);
  }

  absl::Status ReadTop(const std::string& key, const toml::node& value) {
    if (key == "matrix") return ReadMatrix(value);
    if (key == "case") return ReadCases(value);
    if (key == "command") {
      if (!value.is_array())
        return BadInput(
            "command must be a list, such as [\"sh\", \"-c\", \"...\"]");
      ASSIGN_OR_RETURN(experiment_.command, List(value));
      return absl::OkStatus();
    }
    if (key == "variants") {
      ASSIGN_OR_RETURN(experiment_.variants, List(value));
      for (const std::string& name : experiment_.variants)
        RETURN_IF_ERROR(FindVariant(name).status());
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string text, Scalar(value));
    if (key == "version")
      return ParseInteger(text, 1, kExperimentVersion).status();
    if (key == "name") {
      experiment_.name = text;
    } else if (key == "description") {
      experiment_.description = text;
    } else if (key == "kernel") {
      experiment_.own.kernel = Beside(text);
    } else if (key == "initrd") {
      experiment_.own.initrd = Beside(text);
    } else if (key == "disk") {
      experiment_.own.disk = Beside(text);
    } else if (key == "workload") {
      Words names;
      for (const auto& [name, unit] : WorkloadUnits()) names.push_back(name);
      ASSIGN_OR_RETURN(experiment_.workload, Choose("workload", text, names));
    } else if (key == "runs") {
      ASSIGN_OR_RETURN(experiment_.runs, ParseInteger(text, 1, kMostRuns));
    } else if (key == "host_cpus") {
      ASSIGN_OR_RETURN(experiment_.host_cpus, ParseInteger(text, 1, 1024));
    } else {
      return SetSetting(key, text, &experiment_.defaults).status();
    }
    return absl::OkStatus();
  }

  absl::Status ReadMatrix(const toml::node& node) {
    if (!node.is_table()) return BadInput("write the matrix as [matrix]");
    return ForEach(
        *node.as_table(), SettingNames(),
        [&](const std::string& key, const toml::node& value) {
          ASSIGN_OR_RETURN(const Words values, List(value));
          Settings scratch;
          for (const std::string& text : values)
            RETURN_IF_ERROR(SetSetting(key, text, &scratch).status());
          experiment_.matrix.push_back({key, values});
          return absl::OkStatus();
        });
  }

  absl::Status ReadCases(const toml::node& node) {
    if (!node.is_array_of_tables())
      return BadInput("write each case as [[case]]");
    for (const toml::node& table : *node.as_array()) {
      std::vector<Assignment>& row = experiment_.extra_cases.emplace_back();
      RETURN_IF_ERROR(
          ForEach(*table.as_table(), SettingNames(),
                  [&](const std::string& key, const toml::node& value) {
                    ASSIGN_OR_RETURN(const std::string text, Scalar(value));
                    row.emplace_back(key, text);
                    Settings scratch;
                    return SetSetting(key, text, &scratch).status();
                  }));
    }
    return absl::OkStatus();
  }

  Path origin_;
  Experiment experiment_;
};

// The parser limits nested values, but recurses without limit on a.b.c.d keys.
bool HasEndlessKey(std::string_view text) {
  int dots = 0;
  for (char c : text) {
    dots = c == '\n' ? 0 : dots + static_cast<int>(c == '.');
    if (dots > kMostDots) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<Experiment> ParseExperiment(std::string_view text,
                                           const Path& origin) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return BadInput(origin.string(), " is UTF-16; save it as UTF-8");
  }
  if (HasEndlessKey(text)) {
    return BadInput(origin.string(), " has a line with more than the limit of ",
                    kMostDots, " dots");
  }
  try {
    return Reader(origin).Read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    return BadInput(origin.string(), ":", error.source().begin.line, ": ",
                    std::string(error.description()));
  }
}

absl::StatusOr<Experiment> LoadExperiment(const std::string& name,
                                          const Path& shipped) {
  Path path = name;
  std::error_code ignored;
  if (!path.has_parent_path() && !path.has_extension() &&
      !std::filesystem::is_regular_file(path, ignored)) {
    ASSIGN_OR_RETURN(Words names, ListTree(shipped));
    for (std::string& file : names) file = Path(file).stem();
    ASSIGN_OR_RETURN(const std::string chosen,
                     Choose("experiment", name, names));
    path = shipped / (chosen + ".toml");
  }
  const absl::StatusOr<std::string> text = ReadFile(path, kMostBytes);
  RETURN_IF_ERROR(AsBadInput(text.status()));
  return ParseExperiment(*text, path);
}

}  // namespace pvslice
