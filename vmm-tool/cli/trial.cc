// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice trial: on against off, for a VM that is running.
#include <iostream>
#include <memory>

#include "absl/time/clock.h"
#include "base/command_line.h"
#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/subcommands.h"
#include "control/policy_change.h"
#include "report/compare.h"
#include "report/load.h"
#include "results/store.h"
#include "trial/live_trial.h"

namespace pvslice {
namespace {

struct LiveTrialFlags {
  std::string vm;
  std::vector<std::string> probe;
  std::vector<std::string> policy;
  int runs = 20;
  int seed = 1;
  std::string time = "14s";
  std::string warmup = "1s";
  std::string timeout = "60s";
  std::string headline;
  std::string out;
  std::string root = "/";
};

absl::StatusOr<host::LiveTrial> LiveTrialOf(const LiveTrialFlags& flags) {
  constexpr int kMostTrialRuns = 1000;
  if (flags.runs < 1 || flags.runs > kMostTrialRuns)
    return BadInput("--runs takes 1 to ", kMostTrialRuns);
  if (flags.seed < 0) return BadInput("--seed must not be negative");
  host::LiveTrial trial = {.vm = flags.vm,
                           .runs = flags.runs,
                           .seed = static_cast<uint64_t>(flags.seed),
                           .probe = flags.probe,
                           .headline = flags.headline,
                           .out = flags.out};
  for (const auto& [flag, text, least, value] :
       {std::tuple{"--time", flags.time, absl::Milliseconds(10), &trial.time},
        {"--warmup", flags.warmup, absl::ZeroDuration(), &trial.warmup},
        {"--timeout", flags.timeout, absl::Milliseconds(10),
         &trial.probe_timeout}}) {
    const absl::StatusOr<absl::Duration> time = ParseTime(text, least);
    RETURN_IF_ERROR(WithContext(time.status(), flag));
    *value = *time;
  }
  ASSIGN_OR_RETURN(const auto change, host::PolicyChange::Parse(flags.policy));
  trial.on =
      change.Apply(host::kAllMechanisms, host::kAllMechanisms).value_or(0);
  if (change.from_default ||
      host::Effective(trial.on, host::kAllMechanisms) == 0)
    return BadInput(
        "--policy must name mechanisms that can act, to set against off");
  if (trial.out.empty())
    trial.out = absl::FormatTime("results/trial-%Y%m%d-%H%M%S", absl::Now(),
                                 absl::UTCTimeZone());
  return trial;
}

absl::StatusOr<int> TryLiveVm(const LiveTrialFlags& flags) {
  ASSIGN_OR_RETURN(const host::LiveTrial trial, LiveTrialOf(flags));
  ASSIGN_OR_RETURN(const auto files,
                   host::SystemFiles::Open(Resolved(flags.root)));
  const bool taken = HasSamples(trial.out);
  const absl::Status status = host::RunLiveTrial(files, trial, std::cerr);
  if (!taken && HasSamples(trial.out)) {
    std::cerr << "The blocks are stored, for `pvslice compare "
              << Printable(ShellWord(trial.out)) << "` and `report`.\n";
  }
  RETURN_IF_ERROR(status);
  ASSIGN_OR_RETURN(const std::vector<Analysis> analyses,
                   LoadAnalyses({trial.out}, {}, std::cerr));
  std::cout << AnalysesAsText(analyses);
  return 0;
}

}  // namespace

void AddTrial(Command root) {
  auto flags = std::make_shared<LiveTrialFlags>();
  Command command = root.Subcommand(
      "trial", "Measure a running VM with its mechanisms off and on by turns");
  command.Required("VM", &flags->vm, "A VM's name, ID, UUID or PID");
  command.Option("PROBE", &flags->probe,
                 "After \"--\": a command that measures the VM's service, "
                 "which is run again and again");
  command.Option("--runs", &flags->runs,
                 "How many pairs of blocks, one off and one on (default: 20)");
  command.Option("--time", &flags->time,
                 "How long each block is measured (default: 14s)");
  command.Option(
      "--warmup", &flags->warmup,
      "The pause between a change of policy and its block (default: 1s)");
  command.Option("--seed", &flags->seed,
                 "Chooses the order within each pair (default: 1)");
  command.List(
      "--policy", &flags->policy,
      "What on stands for, in the words of pvslice policy (default: on)");
  command.Suggest("--policy", host::MechanismNames(host::kAllMechanisms));
  command.Option("--headline", &flags->headline,
                 "The metric to judge by; for one of the probe's own, "
                 "METRIC=lower or METRIC=higher");
  command.Option("--timeout", &flags->timeout,
                 "How long one run of the probe may take (default: 60s)");
  command.Option(
      "--out", &flags->out,
      "The folder for the results (default: results/trial-DATE-TIME)");
  command.Option("--root", &flags->root,
                 "Use /proc, /sys and /run under this folder");
  command.OnRun([flags] { return TryLiveVm(*flags); });
}

}  // namespace pvslice
