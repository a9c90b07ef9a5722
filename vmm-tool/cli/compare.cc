// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/compare.h"

#include <iostream>
#include <memory>

#include "base/printable.h"
#include "base/status.h"
#include "cli/subcommands.h"
#include "report/caveats.h"
#include "report/load.h"

namespace pvslice {
namespace {

struct CompareFlags {
  std::vector<std::string> results;
  std::string format = "text";
  AnalysisOptions options;
};

absl::StatusOr<int> Compare(const CompareFlags& flags) {
  ASSIGN_OR_RETURN(const std::vector<Analysis> analyses,
                   LoadAnalyses(flags.results, flags.options, std::cerr));
  if (flags.format == "csv") {
    // The other formats have room for these.
    for (const Analysis& analysis : analyses) {
      for (const std::string& caveat : Caveats(analysis)) {
        std::cerr << "pvslice: warning: " << Printable(caveat) << "\n";
      }
    }
    std::cout << AnalysesAsCsv(analyses);
  } else if (flags.format == "json") {
    std::cout << AnalysesAsJson(analyses);
  } else if (flags.format == "markdown") {
    std::cout << AnalysesAsMarkdown(analyses);
  } else {
    std::cout << AnalysesAsText(analyses);
  }
  return 0;
}

}  // namespace

void AddCompare(Command root) {
  auto flags = std::make_shared<CompareFlags>();
  Command command =
      root.Subcommand("compare", "Print statistics from stored samples");
  command.Required("RESULTS", &flags->results,
                   "Folders written by `pvslice run`, or their samples.jsonl");
  command.Choice("--format", &flags->format,
                 {"text", "csv", "json", "markdown"},
                 "Output format (default: text)");
  command.Option("--baseline", &flags->options.baseline,
                 "The variant to compare with (default: the run's first)");
  command.List("--metrics", &flags->options.metrics,
               "Show only these metrics, such as throughput,latency_p99");
  command.OnRun([flags] { return Compare(*flags); });
}

}  // namespace pvslice
