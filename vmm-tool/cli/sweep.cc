// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice sweep: searches drawn shapes of host for one on which a variant
// loses.
#include "sweep/sweep.h"

#include <iostream>
#include <memory>

#include "base/affinity.h"
#include "base/command_line.h"
#include "base/status.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "experiment/variant.h"

namespace pvslice {
namespace {

constexpr const char* kPassedOnPrefix = "--lab-";

struct SweepFlags {
  sweep::SweepOptions options;
  sweep::Words variants;
  std::string flavour;
  std::string out;
  LabOptions lab_options;  // Only to check them: the runs get the user's words.
  bool dry_run = false;
};

// The --lab-* flags of our command line. A sweep has no positional argument, so
// a word that is no flag belongs to the flag before it.
absl::StatusOr<sweep::Words> LabWordsAsTyped() {
  ASSIGN_OR_RETURN(const sweep::Words typed, OwnArguments());
  sweep::Words kept;
  bool keep = false;
  for (const std::string& word : typed) {
    if (word.starts_with("--")) keep = word.starts_with(kPassedOnPrefix);
    if (keep) kept.push_back(word);
  }
  return kept;
}

absl::StatusOr<int> SweepAsAsked(const SweepFlags& flags) {
  sweep::SweepOptions options = flags.options;
  if (!flags.variants.empty()) options.variants = flags.variants;
  if (!flags.out.empty()) options.out = flags.out;
  options.machine_cpus = static_cast<int>(AllowedCpus().size());
  ASSIGN_OR_RETURN(options.passed_on, LabWordsAsTyped());
  if (!options.lab && !options.passed_on.empty())
    return BadInput(options.passed_on.front(), " needs --lab");
  RETURN_IF_ERROR(flags.lab_options.Validate());
  RETURN_IF_ERROR(Workspace::FromEnvironment(flags.flavour).status());
  if (!flags.flavour.empty())
    options.passed_on.push_back("--linux=" + flags.flavour);
  ASSIGN_OR_RETURN(const sweep::SweepPlan plan, sweep::PlanSweep(options));
  if (flags.dry_run) {
    for (const sweep::PlannedShape& shape : plan.shapes) {
      std::cout << sweep::RunCommandLine(shape.screen.arguments) << "  # "
                << shape.name << "\n";
    }
    return 0;
  }
  sweep::ProcessRunner runner(OwnExecutable());
  return sweep::RunSweep(plan, &runner, std::cout, std::cerr);
}

}  // namespace

void AddSweep(Command root) {
  auto flags = std::make_shared<SweepFlags>();
  sweep::SweepOptions& options = flags->options;
  Command command = root.LabSubcommand(kSweepCommand);
  command.Flag("--lab", &options.lab, "Run on the emulated host");
  command.Option("--seed", &options.seed, "Chooses the shapes (default: 1)");
  command.List("--variants", &flags->variants,
               "The baseline, then those to judge (default: stock,host)");
  command.Suggest("--variants", VariantNames());
  command.Option("--shapes", &options.shapes,
                 "How many shapes to draw (default: 40)");
  command.Option("--jobs", &options.jobs,
                 "With --lab: how many shapes to run at once (default: 1)");
  AddLinuxFlag(command, &flags->flavour);
  command.Option("--out", &flags->out,
                 "Gets a folder for each shape (default: results/sweep)");
  command.Flag("--resume", &options.resume, "Continue the sweep in --out");
  command.Flag("--dry-run", &flags->dry_run,
               "Print the command of each shape's screen and stop");
  AddLabFlags(command, kPassedOnPrefix, &flags->lab_options);
  command.OnRun([flags] { return SweepAsAsked(*flags); });
}

}  // namespace pvslice
