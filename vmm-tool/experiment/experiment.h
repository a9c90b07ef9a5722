// SPDX-License-Identifier: GPL-2.0-or-later
// An experiment as its file describes it, and the cases that it expands to.
#ifndef PVSLICE_EXPERIMENT_EXPERIMENT_H_
#define PVSLICE_EXPERIMENT_EXPERIMENT_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "experiment/settings.h"
#include "vm/spec.h"

namespace pvslice {

inline constexpr int kExperimentVersion = 1;
inline constexpr int kMostRuns = 1000;

using Assignment = std::pair<std::string, std::string>;

struct Axis {
  std::string key;
  std::vector<std::string> values;
};

struct Experiment {
  std::string name;
  std::string description;
  std::string workload;
  std::vector<std::string> command;
  OwnGuest own;
  std::vector<std::string> variants = {"stock", "full"};
  int runs = 10;
  int host_cpus = 4;
  Settings defaults;
  std::vector<Axis> matrix;
  std::vector<std::vector<Assignment>> extra_cases;
};

struct Case {
  std::string name;
  Settings settings;  // With threads, producers and consumers worked out.
  // The runnable threads of each neighbour, which is as wide as the guest.
  std::vector<int> neighbour_threads;
};

// `origin` names the text in errors, and gives the default name.
absl::StatusOr<Experiment> ParseExperiment(std::string_view text,
                                           const Path& origin);

// A file, or else the name of one in `shipped`.
absl::StatusOr<Experiment> LoadExperiment(const std::string& name,
                                          const Path& shipped);

// Gives `key` this value in every case.
absl::Status Override(const std::string& key, const std::string& value,
                      Experiment* experiment);

absl::StatusOr<std::vector<Case>> ExpandCases(const Experiment& experiment);

// Each workload's name, and the unit of its throughput.
const std::map<std::string, std::string>& WorkloadUnits();

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_EXPERIMENT_H_
