// SPDX-License-Identifier: GPL-2.0-or-later
// Plans the climb to the highest load at which each variant meets an objective.
#ifndef PVSLICE_EXPERIMENT_CAPACITY_H_
#define PVSLICE_EXPERIMENT_CAPACITY_H_

#include "experiment/plan.h"

namespace pvslice {

// "p99=5ms", or any metric of the experiment and its limit. Without a
// `setting`.
absl::StatusOr<Objective> ParseObjective(const std::string& text,
                                         const Experiment& experiment);

// Leaves the experiment one case for each of the `steps` of `setting`, rising;
// any other axis keeps its first value. The load has steps of its own.
absl::Status MakeLadder(const std::string& setting,
                        std::vector<std::string> steps, Experiment* experiment);

// Whether the variant has missed the objective so clearly below this trial's
// step that it need not go on: in every run of one step, or in most runs of two
// steps in a row.
bool IsOutOfReach(const Plan& plan, const Trial& trial,
                  const std::vector<Sample>& samples);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_CAPACITY_H_
