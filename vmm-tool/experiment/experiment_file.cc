// SPDX-License-Identifier: GPL-2.0-or-later
// Reads an experiment from TOML.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "experiment/experiment.h"
#include "experiment/plan.h"
#include "experiment/variant.h"
#include "results/own_metric.h"
#include "toml/document.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMostBytes = 64 << 10;

absl::Status OneValueOnly(const std::string& key) {
  return BadInput(
      key, " takes one value here",
      std::ranges::count(SettingNames(), key) > 0
          ? "; for a case with each of several, put this line under [matrix]"
          : "");
}

// What the user's programs need of each other.
absl::Status CheckPrograms(const Programs& programs) {
  if (!programs.command.empty() && !programs.client.empty())
    return BadInput(
        "give either a command, which runs in the guest, or a client, which "
        "runs outside it");
  if (!programs.client.empty() && programs.server.empty())
    return BadInput("a client needs a server to run in the guest");
  if (programs.command.empty() && programs.client.empty())
    return BadInput(
        "the workload \"command\" needs a command, or a server and a client");
  if (programs.port != 0 && programs.server.empty())
    return BadInput("the port is a server's, and there is none");
  return absl::OkStatus();
}

// The file's first metric that has a direction. Throughput may be a fixed rate,
// so it gives way to p99, and else is left for the results to decide.
std::string DeclaredHeadline(const Experiment& experiment) {
  const std::vector<MetricDeclaration>& declared = experiment.metrics;
  for (const MetricDeclaration& metric : declared) {
    if (MetricOf(experiment, metric.name).better == Better::kNeither) continue;
    if (metric.name != kThroughput) return metric.name;
    const bool p99 =
        std::ranges::count(declared, kLatencyP99, &MetricDeclaration::name) > 0;
    return p99 ? kLatencyP99 : "";
  }
  return "";
}

// Checks the keys against each other, and adds what follows from them.
absl::Status Conclude(Experiment* experiment) {
  const Programs& programs = experiment->programs;
  const bool own = !programs.command.empty() || !programs.server.empty() ||
                   !programs.client.empty();
  if (experiment->workload == nullptr) {
    if (!own) return BadInput("it names no workload");
    experiment->workload =
        &*std::ranges::find_if(AllWorkloads(), &Workload::users_programs);
  }
  const Workload& workload = *experiment->workload;
  if (workload.users_programs) {
    RETURN_IF_ERROR(CheckPrograms(programs));
  } else if (own || programs.json_metrics || programs.port != 0) {
    return BadInput(
        "a command, a server, a client or metrics of your own goes with the "
        "workload \"command\"");
  }
  std::string& headline = experiment->headline;
  if (headline.empty()) headline = DeclaredHeadline(*experiment);
  if (headline.empty()) headline = workload.headline;
  experiment->metrics.insert(experiment->metrics.begin(),
                             workload.metrics.begin(), workload.metrics.end());
  if (HeadlineOf(*experiment).better == Better::kNeither) {
    return BadInput("the headline \"", Printable(headline),
                    "\" must be a metric that is better higher or lower; say "
                    "which under [metric.NAME]");
  }
  return absl::OkStatus();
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
    Words keys = {"version",     "name",     "description", "workload",
                  "command",     "variants", "runs",        "host_cpus",
                  "matrix",      "case",     "kernel",      "initrd",
                  "disk",        "server",   "client",      "port",
                  "client_cpus", "metrics",  "metric",      "headline",
                  "boots"};
    for (const std::string& name : SettingNames()) keys.push_back(name);
    RETURN_IF_ERROR(ForEach(
        root, keys, [&](const std::string& key, const toml::node& value) {
          return ReadTop(key, value);
        }));
    experiment_.programs.client_directory =
        Resolved(origin_.parent_path() / ".");
    RETURN_IF_ERROR(WithContext(Conclude(&experiment_), origin_.string()));
    return std::move(experiment_);
  }

 private:
  absl::Status ForEach(const toml::table& table, const Words& keys,
                       const TomlVisitor& visit) const {
    return ForEachKey(origin_, table, keys, visit);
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
    if (key == "metric" || (key == "metrics" && value.is_table()))
      return ReadMetrics(value);
    Programs& programs = experiment_.programs;
    for (const auto& [name, argv] : {std::pair{"command", &programs.command},
                                     {"server", &programs.server},
                                     {"client", &programs.client}}) {
      if (key != name) continue;
      if (!value.is_array())
        return BadInput(key,
                        " must be a list, such as [\"sh\", \"-c\", \"...\"]");
      ASSIGN_OR_RETURN(*argv, TomlList(value));
      return absl::OkStatus();
    }
    if (key == "variants") {
      ASSIGN_OR_RETURN(experiment_.variants, TomlList(value));
      for (const std::string& name : experiment_.variants)
        RETURN_IF_ERROR(FindVariant(name).status());
      return absl::OkStatus();
    }
    if (value.is_array()) return OneValueOnly(key);
    ASSIGN_OR_RETURN(const std::string text, TomlScalar(value));
    if (key == "version")
      return ParseInteger(text, 1, kExperimentVersion).status();
    if (key == "name") {
      if (!text.empty()) experiment_.name = text;
    } else if (key == "description") {
      experiment_.description = text;
    } else if (key == "kernel") {
      experiment_.own.kernel = Beside(text);
    } else if (key == "initrd") {
      experiment_.own.initrd = Beside(text);
    } else if (key == "disk") {
      experiment_.own.disk = Beside(text);
    } else if (key == "workload") {
      ASSIGN_OR_RETURN(const std::string name,
                       Choose("workload", text, WorkloadNames()));
      experiment_.workload = &WorkloadNamed(name);
    } else if (key == "metrics") {
      RETURN_IF_ERROR(Choose("kind of metrics", text, {"json"}).status());
      programs.json_metrics = true;
    } else if (key == "headline") {
      experiment_.headline = text;
    } else if (key == "port") {
      ASSIGN_OR_RETURN(programs.port, ParseInteger(text, 1, 65535));
    } else if (key == "client_cpus") {
      ASSIGN_OR_RETURN(experiment_.client_cpus, ParseInteger(text, 1, 1024));
    } else if (key == "runs") {
      ASSIGN_OR_RETURN(experiment_.runs, ParseInteger(text, 1, kMostRuns));
    } else if (key == "boots") {
      ASSIGN_OR_RETURN(experiment_.boots, ParseInteger(text, 1, kMostRuns));
    } else if (key == "host_cpus") {
      ASSIGN_OR_RETURN(experiment_.host_cpus, ParseInteger(text, 1, 1024));
    } else {
      experiment_.defaults[key] = text;
      return CheckSetting(key, text);
    }
    return absl::OkStatus();
  }

  absl::Status ReadMatrix(const toml::node& node) {
    if (!node.is_table()) return BadInput("write the matrix as [matrix]");
    return ForEach(*node.as_table(), SettingNames(),
                   [&](const std::string& key, const toml::node& value) {
                     ASSIGN_OR_RETURN(const Words values, TomlList(value));
                     for (const std::string& text : values)
                       RETURN_IF_ERROR(CheckSetting(key, text));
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
                    if (value.is_array()) return OneValueOnly(key);
                    ASSIGN_OR_RETURN(const std::string text, TomlScalar(value));
                    row.emplace_back(key, text);

                    return CheckSetting(key, text);
                  }));
    }
    return absl::OkStatus();
  }

  absl::Status ReadMetrics(const toml::node& node) {
    const char* const how = "describe each metric under [metric.NAME]";
    if (!node.is_table()) return BadInput(how);
    experiment_.programs.json_metrics = true;
    for (const auto& [position, entry] : EntriesInOrder(*node.as_table())) {
      if (!entry.second->is_table()) return BadInput(how);
      RETURN_IF_ERROR(CheckOwnMetric(entry.first));
      MetricDeclaration& metric =
          experiment_.metrics.emplace_back(MetricDeclaration{entry.first});
      RETURN_IF_ERROR(ForEach(
          *entry.second->as_table(), {"unit", "better", "title"},
          [&](const std::string& key, const toml::node& value) {
            ASSIGN_OR_RETURN(const std::string text, TomlScalar(value));
            if (key == "better") {
              ASSIGN_OR_RETURN(metric.better,
                               Choose("direction", text, {"higher", "lower"}));
            } else {
              (key == "unit" ? metric.unit : metric.title) = text;
            }
            return absl::OkStatus();
          }));
    }
    return absl::OkStatus();
  }

  Path origin_;
  Experiment experiment_;
};

}  // namespace

absl::StatusOr<Experiment> ParseExperiment(std::string_view text,
                                           const Path& origin) {
  ASSIGN_OR_RETURN(const toml::table root, ParseToml(text, origin));
  return Reader(origin).Read(root);
}

absl::StatusOr<Experiment> LoadExperiment(const std::string& name,
                                          const Path& workloads) {
  Path path = name;
  std::error_code ignored;
  if (!path.has_parent_path() && !path.has_extension() &&
      !std::filesystem::is_regular_file(path, ignored)) {
    ASSIGN_OR_RETURN(Words files, ListTree(workloads));
    std::erase_if(files, [](const std::string& file) {
      return !file.ends_with(".toml");
    });
    Words names = files;
    for (std::string& file : names) file = Path(file).stem();
    ASSIGN_OR_RETURN(const std::string chosen,
                     Choose("experiment", name, names));
    path = workloads / files[std::ranges::find(names, chosen) - names.begin()];
  }
  const absl::StatusOr<std::string> text = ReadFile(path, kMostBytes);
  RETURN_IF_ERROR(AsBadInput(text.status()));
  return ParseExperiment(*text, path);
}

}  // namespace pvslice
