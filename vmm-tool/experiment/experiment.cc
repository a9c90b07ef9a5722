// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/experiment.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace pvslice {
namespace {

constexpr size_t kMostCases = 1000;

absl::StatusOr<Case> MakeCase(const Experiment& experiment,
                              const std::vector<Assignment>& assignments) {
  Case made = {.settings = experiment.defaults};
  Settings& settings = made.settings;
  for (const auto& [key, value] : assignments) {
    ASSIGN_OR_RETURN(const std::string spelt,
                     SetSetting(key, value, &settings));
    if (key != "load") absl::StrAppend(&made.name, "/", key, "=", spelt);
  }
  made.name = absl::StrCat(settings.load, "x", made.name);

  if (settings.threads == 0)
    settings.threads =
        settings.cpus + (experiment.workload == "user-locks" ? 1 : 0);
  if (settings.producers == 0)
    settings.producers = std::max(1, settings.threads / 2);
  if (settings.consumers == 0)
    settings.consumers = std::max(1, (settings.threads + 1) / 2);

  const double beside = settings.load * experiment.host_cpus - settings.cpus;
  if (beside < -0.01 || std::abs(beside - std::round(beside)) > 0.01) {
    return BadInput(
        "case ", made.name, ": a load of ", settings.load, "x on ",
        experiment.host_cpus, " host CPUs is ",
        settings.load * experiment.host_cpus,
        " vCPUs, but must be a whole number and at least the guest's ",
        settings.cpus);
  }
  for (auto left = static_cast<int>(std::lround(beside)); left > 0;
       left -= settings.cpus) {
    made.neighbour_threads.push_back(std::min(left, settings.cpus));
  }
  // These keep their own time, so a neighbour's could not be told to stop.
  for (const char* timed : {"command", "dbench", "hackbench"}) {
    if (settings.neighbour == "copy" && experiment.workload == timed) {
      return BadInput("case ", made.name,
                      ": a neighbour cannot copy the workload \"", timed, "\"");
    }
  }
  if (settings.quota > 0 && settings.quota < 0.05) {
    return BadInput("case ", made.name,
                    ": a quota must be 0 (none) or at least 0.05 CPUs");
  }
  return made;
}

}  // namespace

const std::map<std::string, std::string>& WorkloadUnits() {
  static const auto* const units =
      new std::map<std::string, std::string>{{"amqp", "messages/s"},
                                             {"command", "runs/s"},
                                             {"ipi", "calls/s"},
                                             {"locks", "descriptors/s"},
                                             {"files", "files/s"},
                                             {"tlb", "mappings/s"},
                                             {"dbench", "operations/s"},
                                             {"hackbench", "messages/s"},
                                             {"pgbench", "transactions/s"},
                                             {"abuse", "bursts/s"},
                                             {"futex", "wake-ups/s"},
                                             {"stall", "readings/s"},
                                             {"user-locks", "acquisitions/s"}};
  return *units;
}

absl::Status Override(const std::string& key, const std::string& value,
                      Experiment* experiment) {
  ASSIGN_OR_RETURN(const std::string name,
                   Choose("setting", key, SettingNames()));
  RETURN_IF_ERROR(SetSetting(name, value, &experiment->defaults).status());
  for (Axis& axis : experiment->matrix) {
    if (axis.key == name) axis.values = {value};
  }
  for (std::vector<Assignment>& assignments : experiment->extra_cases) {
    for (Assignment& assignment : assignments) {
      if (assignment.first == name) assignment.second = value;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Case>> ExpandCases(const Experiment& experiment) {
  std::vector<std::vector<Assignment>> rows;
  if (!experiment.matrix.empty() || experiment.extra_cases.empty())
    rows.emplace_back();
  for (const Axis& axis : experiment.matrix) {
    if (rows.size() * axis.values.size() > kMostCases) {
      return BadInput("the matrix has more than the limit of ", kMostCases,
                      " cases");
    }
    std::vector<std::vector<Assignment>> longer;
    for (const std::vector<Assignment>& row : rows) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(row).emplace_back(axis.key, value);
      }
    }
    rows = std::move(longer);
  }
  rows.insert(rows.end(), experiment.extra_cases.begin(),
              experiment.extra_cases.end());

  std::vector<Case> cases;
  for (const std::vector<Assignment>& row : rows) {
    ASSIGN_OR_RETURN(Case made, MakeCase(experiment, row));
    // An override can make two rows the same.
    if (std::none_of(cases.begin(), cases.end(), [&](const Case& other) {
          return other.name == made.name;
        })) {
      cases.push_back(std::move(made));
    }
  }
  return cases;
}

}  // namespace pvslice
