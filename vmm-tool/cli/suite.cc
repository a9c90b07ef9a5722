// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice suite: every benchmark, one `pvslice run` after another.
#include "experiment/suite.h"

#include <iostream>
#include <memory>

#include "absl/strings/str_join.h"
#include "base/process.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "experiment/experiment.h"
#include "report/load.h"
#include "report/page.h"
#include "results/store.h"
#include "sweep/runner.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

struct SuiteFlags {
  bool lab = false;
  bool headline = false;
  Words only;
  std::optional<std::string> runs;
  std::string flavour;
  std::string out = "results/suite";
  bool resume = false;
  bool dry_run = false;
};

Words ArgumentsOfPart(const SuitePart& part, const SuiteFlags& flags) {
  const Path out = Path(flags.out) / part.name;
  Words words = part.arguments;
  if (flags.lab) words.emplace_back("--lab");
  if (flags.runs) words.push_back("--runs=" + *flags.runs);
  if (!flags.flavour.empty()) words.push_back("--linux=" + flags.flavour);
  words.push_back("--out=" + out.string());
  if (flags.resume && HasSamples(out)) words.emplace_back("--resume");
  return words;
}

// Of all that the folder holds, so that parts can be run at different times.
absl::Status WriteReport(const Path& out, const std::vector<SuitePart>& all) {
  Words folders;
  for (const SuitePart& part : all) {
    if (HasSamples(out / part.name)) folders.push_back(out / part.name);
  }
  if (folders.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Analysis> analyses,
                   LoadAnalyses(folders, {}, std::cerr));
  RETURN_IF_ERROR(ReplaceFile(out / "report.html", AnalysesAsPage(analyses)));
  std::cerr << "the report is " << (out / "report.html").string() << "\n";
  return absl::OkStatus();
}

// The report, the samples and the consoles, which explain a part that failed.
// Whatever else the user keeps in the folder stays out.
absl::Status WriteArchive(const Path& out, const std::vector<SuitePart>& all) {
  Words members;
  if (Exists(out / "report.html")) members.emplace_back("report.html");
  for (const SuitePart& part : all) {
    for (const char* name : {kResultsFileName, "logs"}) {
      if (Exists(out / part.name / name))
        members.push_back(Path(part.name) / name);
    }
  }
  if (members.empty()) return absl::OkStatus();
  constexpr const char* kArchive = "pvslice-results.tar.gz";
  members.insert(members.begin(), {"tar", "-czf", kArchive, "--owner=0",
                                   "--group=0", "--numeric-owner"});
  RETURN_IF_ERROR(OutputOf({.argv = members, .directory = out}).status());
  std::cerr << "the file to send is " << (out / kArchive).string() << "\n";
  return absl::OkStatus();
}

absl::StatusOr<int> RunSuite(const SuiteFlags& flags) {
  ASSIGN_OR_RETURN(std::vector<SuitePart> parts,
                   SuiteParts(flags.lab, flags.only));
  if (flags.headline) {
    std::erase_if(parts, [](const SuitePart& part) { return !part.headline; });
    if (parts.empty())
      return BadInput(
          "--only names no part of --headline; leave one of them out");
  }
  if (flags.runs)
    RETURN_IF_ERROR(WithContext(
        ParseInteger(*flags.runs, 1, kMostRuns).status(), "--runs"));
  RETURN_IF_ERROR(Workspace::FromEnvironment(flags.flavour).status());
  if (flags.dry_run) {
    for (const SuitePart& part : parts)
      std::cout << sweep::RunCommandLine(ArgumentsOfPart(part, flags)) << "\n";
    return 0;
  }
  for (const SuitePart& part : parts) {
    if (!flags.resume)
      RETURN_IF_ERROR(RefuseToOverwrite(Path(flags.out) / part.name));
  }

  Words failed;
  sweep::ProcessRunner runner(OwnExecutable());
  for (const SuitePart& part : parts) {
    std::cerr << "suite: " << part.name << "\n";
    RETURN_IF_ERROR(runner.Start(0, ArgumentsOfPart(part, flags), {}));
    ASSIGN_OR_RETURN(const sweep::RunEnd end, runner.WaitForAny());
    if (end.dooms_the_rest()) return end.exit_code;  // It has said why.
    if (end.exit_code != 0) failed.push_back(part.name);
  }
  ASSIGN_OR_RETURN(const std::vector<SuitePart> all, SuiteParts(true, {}));
  RETURN_IF_ERROR(WriteReport(flags.out, all));
  if (flags.headline) RETURN_IF_ERROR(WriteArchive(flags.out, all));
  if (!failed.empty())
    return Failed("these parts failed: ", absl::StrJoin(failed, ", "),
                  "; --resume tries them again");
  return 0;
}

}  // namespace

void AddSuite(Command root) {
  auto flags = std::make_shared<SuiteFlags>();
  Command command = root.LabSubcommand(kSuiteCommand);
  command.Flag("--lab", &flags->lab,
               "Run on the emulated host, and vary its settings too");
  command.Flag(
      "--headline", &flags->headline,
      "Only the parts behind the README, packed into one file to send");
  command.List("--only", &flags->only,
               "Only these parts; --dry-run shows them all");
  command.Option("--runs", &flags->runs,
                 "Samples of each variant in each case (default: 10)");
  AddLinuxFlag(command, &flags->flavour);
  command.Option(
      "--out", &flags->out,
      "Gets a results folder for each part (default: results/suite)");
  command.Flag("--resume", &flags->resume, "Continue the suite in --out");
  command.Flag("--dry-run", &flags->dry_run,
               "Print each part's command and stop");
  command.OnRun([flags] { return RunSuite(*flags); });
}

}  // namespace pvslice
