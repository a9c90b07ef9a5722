// SPDX-License-Identifier: GPL-2.0-or-later
// Plans from the text of an experiment file, and from the shipped ones.
#ifndef PVSLICE_SUPPORT_PLANS_H_
#define PVSLICE_SUPPORT_PLANS_H_

#include "experiment/plan.h"
#include "support/testing.h"

namespace pvslice {

inline absl::StatusOr<Plan> PlanFrom(const std::string& text,
                                     const PlanOptions& options = {}) {
  ASSIGN_OR_RETURN(const Experiment experiment,
                   ParseExperiment(text, "mine.toml"));
  return MakePlan(experiment, options);
}

inline Path Shipped() { return SourceDir() / "vmm-tool/workloads"; }

inline absl::StatusOr<Plan> PlanOfFile(const std::string& name) {
  ASSIGN_OR_RETURN(const Experiment experiment,
                   LoadExperiment(name, Shipped()));
  return MakePlan(experiment);
}

inline std::vector<std::string> CaseNames(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.cases.size());
  for (const Case& each : plan.cases) names.push_back(each.name);
  return names;
}

}  // namespace pvslice

#endif  // PVSLICE_SUPPORT_PLANS_H_
