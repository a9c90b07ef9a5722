// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice capacity: the highest load at which each variant meets an objective.
#include "experiment/capacity.h"

#include "base/parse.h"
#include "cli/lab_commands.h"
#include "cli/run_flags.h"

namespace pvslice {
namespace {

// Every step is a run of its own, so each gets fewer samples.
constexpr int kRunsOfAStep = 5;

struct CapacityFlags {
  RunFlags run;
  std::string objective;
  std::string vary = "load";
  std::vector<std::string> steps;
};

absl::Status Climb(const CapacityFlags& flags, Experiment* experiment,
                   PlanOptions* options) {
  const absl::StatusOr<Objective> objective =
      ParseObjective(flags.objective, *experiment);
  RETURN_IF_ERROR(WithContext(objective.status(), "--slo"));
  options->objective = *objective;
  ASSIGN_OR_RETURN(options->objective.setting,
                   Choose("setting", flags.vary, SettingNames()));
  if (!flags.run.runs)
    experiment->runs = std::min(experiment->runs, kRunsOfAStep);
  // It is what `tuned` is tuned for.
  experiment->headline = objective->metric;
  return MakeLadder(options->objective.setting, flags.steps, experiment);
}

}  // namespace

void AddCapacity(Command root) {
  auto flags = std::make_shared<CapacityFlags>();
  Command command = root.LabSubcommand(kCapacityCommand);
  command.Required("--slo", &flags->objective,
                   "The objective: p50, p99, p99.9, max or a metric's name, "
                   "and its limit, such as p99=5ms");
  command.Option("--vary", &flags->vary,
                 "The setting that rises (default: load)");
  command.Suggest("--vary", SettingNames());
  command.List("--steps", &flags->steps,
               "Its values (default for load: 1x to 16x)");
  flags->run.Declare(command);
  command.OnRun([flags] {
    return flags->run.Run([&](Experiment* experiment, PlanOptions* options) {
      return Climb(*flags, experiment, options);
    });
  });
}

}  // namespace pvslice
