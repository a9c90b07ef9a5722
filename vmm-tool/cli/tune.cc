// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice tune: settings of a stock host that shorten the waits of its VMs.
#include <iostream>
#include <memory>

#include "absl/strings/str_split.h"
#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/subcommands.h"
#include "control/live_tuning.h"
#include "diagnosis/checks.h"
#include "report/load.h"
#include "report/tuning.h"

namespace pvslice {
namespace {

// Shorter slices shorten a server's waits further, but cost every task on the
// host more switches; see docs/performance.md.
constexpr const char* kServerTuning = "base_slice_ns=500000";
constexpr const char* kServerTuningEffect =
    "This suits lightly loaded servers. On our emulated host it cut the p99 of "
    "Redis and of RabbitMQ beside a busy VM to a third or less. The busy VM "
    "pays for more switches. A search can do better, so measure your own "
    "service, and see --from.";

struct TuneFlags {
  std::vector<std::string> vms;
  std::vector<std::string> tuned;
  std::string from;
  std::string case_name;
  std::string root = "/";
  bool apply = false;
  bool undo = false;
};

struct ChosenTuning {
  host::Parameters parameters;
  std::string effect;  // What it was measured to do, in sentences.
};

absl::StatusOr<const CaseAnalysis*> ChooseCase(const Analysis& analysis,
                                               const TuneFlags& flags) {
  std::vector<std::string> cases;
  for (const CaseAnalysis& each : analysis.cases) {
    if (each.tuning) cases.push_back(each.name);
  }
  if (cases.empty())
    return BadInput(flags.from, " has no variant tuned; add it to --variants");
  if (!flags.case_name.empty()) {
    ASSIGN_OR_RETURN(const std::string name,
                     Choose("case", flags.case_name, cases));
    return &*std::ranges::find(analysis.cases, name, &CaseAnalysis::name);
  }
  if (const CaseAnalysis* chosen = CaseToTuneFor(analysis)) return chosen;
  return BadInput(flags.from,
                  " has tuned only where the VM had no neighbours; measure a "
                  "case with some, or name one with --case");
}

absl::StatusOr<ChosenTuning> TuningFromResults(const TuneFlags& flags) {
  ASSIGN_OR_RETURN(const std::vector<Analysis> runs,
                   LoadAnalyses({flags.from}, {}, std::cerr));
  ASSIGN_OR_RETURN(const CaseAnalysis* of, ChooseCase(runs[0], flags));
  const Tuning* chosen = &*of->tuning;
  // A file's words are no more trusted than a flag's.
  std::vector<std::string> words;
  words.reserve(chosen->parameters.size());
  for (const auto& [key, value] : chosen->parameters)
    words.push_back(absl::StrCat(key, "=", value));
  const absl::StatusOr<host::Parameters> parameters = host::ParseTuning(words);
  RETURN_IF_ERROR(WithContext(parameters.status(), flags.from));
  const TuningEvidence evidence = WeighTuning(runs[0], *of);
  if (evidence.lost) {
    return BadInput("the settings in ", flags.from, " lost to the defaults. ",
                    evidence.text, " To use them anyway, give --tuned ",
                    host::TuningAsText(*parameters));
  }
  return ChosenTuning{*parameters, evidence.text};
}

absl::StatusOr<ChosenTuning> ChooseTuning(const TuneFlags& flags) {
  if (!flags.from.empty()) return TuningFromResults(flags);
  const bool own = !flags.tuned.empty();
  const absl::StatusOr<host::Parameters> parameters =
      host::ParseTuning(own ? flags.tuned : absl::StrSplit(kServerTuning, ','));
  RETURN_IF_ERROR(WithContext(parameters.status(), "--tuned"));
  return ChosenTuning{*parameters,
                      own ? "`pvslice run --tuned` measures what these cost a "
                            "neighbour."
                          : kServerTuningEffect};
}

std::string DescribeTuning(const host::LiveTuning& tuning) {
  std::string text;
  for (const host::FileChange& change : tuning.files) {
    absl::StrAppend(&text, "  ", change.parameter,
                    ", for the whole host: ", Printable(change.from), " -> ",
                    change.to,
                    change.parameter == host::kSliceScaling
                        ? ", so that the kernel keeps the base slice\n"
                        : "\n");
  }
  for (const host::ThreadChange& vm : tuning.vms) {
    absl::StrAppend(&text, "  ", host::kThreadSlice, ", for ",
                    vm.threads.size(), " vCPU and vhost threads of ",
                    Printable(vm.vm), ": ", tuning.thread_slice_ns, "\n");
  }
  for (const std::string& why : tuning.left_out)
    absl::StrAppend(&text, "Left out: ", why, ".\n");
  if (!tuning.empty() && !tuning.neighbours.empty()) {
    absl::StrAppend(&text, "The neighbours keep their weights: ",
                    Printable(host::JoinFirst(tuning.neighbours, 8)), ".\n");
  }
  return text;
}

absl::StatusOr<int> Tune(const TuneFlags& flags) {
  if (!flags.from.empty() && !flags.tuned.empty())
    return BadInput("choose one of --from and --tuned");
  if (flags.from.empty() && !flags.case_name.empty())
    return BadInput("--case needs --from");
  const Path root = Resolved(flags.root);
  if (flags.undo) {
    if (flags.apply || !flags.vms.empty() || !flags.tuned.empty() ||
        !flags.from.empty())
      return BadInput("--undo puts everything back, and takes nothing else");
    ASSIGN_OR_RETURN(const int count, host::UndoLiveTuning(root));
    std::cout << (count == 0
                      ? "Nothing was tuned.\n"
                      : absl::StrCat("Settings put back: ", count, ".\n"));
    return 0;
  }
  ASSIGN_OR_RETURN(const ChosenTuning chosen, ChooseTuning(flags));
  ASSIGN_OR_RETURN(const host::LiveTuning tuning,
                   host::PlanLiveTuning(chosen.parameters, flags.vms, root));
  if (tuning.empty()) {
    std::cout << "Nothing to change.\n" << DescribeTuning(tuning);
    if (!flags.from.empty()) std::cout << chosen.effect << "\n";
    return flags.apply && !tuning.left_out.empty() ? kExitCannotRunHere : 0;
  }
  if (flags.apply) RETURN_IF_ERROR(host::ApplyLiveTuning(tuning, root));
  std::cout << (flags.apply ? "Changed:\n" : "This would change:\n")
            << DescribeTuning(tuning) << chosen.effect << "\n"
            << (flags.apply ? "`pvslice tune --undo` puts everything back, as "
                              "does a reboot.\n"
                            : "Add --apply to do it.\n");
  return 0;
}

}  // namespace

void AddTune(Command root) {
  auto flags = std::make_shared<TuneFlags>();
  Command command = root.Subcommand(
      "tune",
      "Show, apply or undo settings of a stock kernel that shorten waits");
  command.Option("VM", &flags->vms,
                 "The VMs to favour, by name, ID, UUID or PID (default: all)");
  command.Flag("--apply", &flags->apply, "Make the changes");
  command.Flag("--undo", &flags->undo, "Put back all that --apply has changed");
  command.Option("--from", &flags->from,
                 "Take the settings that tuned had in these results");
  command.Option("--case", &flags->case_name,
                 "Their case (default: of those with neighbours, the one that "
                 "was searched most)");
  command.List("--tuned", &flags->tuned, "KEY=VALUE for settings of your own");
  command.Option("--root", &flags->root,
                 "Use /proc, /sys and /run under this folder");
  command.OnRun([flags] { return Tune(*flags); });
}

}  // namespace pvslice
