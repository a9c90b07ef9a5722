// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/outputs.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/prose.h"

namespace pvslice {
namespace {

std::string OutputCaption(const std::string& variant,
                          const std::vector<int>& runs) {
  return absl::StrCat("Output under ", variant,
                      runs.size() == 1 ? ", run " : ", runs ",
                      absl::StrJoin(runs, ", "));
}

}  // namespace

std::vector<OutputExcerpt> LastOutputs(const CaseAnalysis& analysis) {
  constexpr int kMostLines = 5;
  std::vector<OutputExcerpt> excerpts;
  for (const VariantSummary& variant : analysis.variants) {
    if (variant.outputs.empty()) continue;
    const RunOutput& last = variant.outputs.back();
    OutputExcerpt excerpt = {OutputCaption(variant.name, {last.run}),
                             LinesOf(last.text)};
    std::vector<std::string>& lines = excerpt.lines;
    if (std::ssize(lines) > kMostLines) {
      lines.erase(lines.begin(), lines.end() - kMostLines);
      absl::StrAppend(&excerpt.caption, " (last ", kMostLines, " lines)");
    }
    if (!lines.empty()) excerpts.push_back(std::move(excerpt));
  }
  return excerpts;
}

std::vector<OutputExcerpt> AllOutputs(const CaseAnalysis& analysis) {
  std::vector<OutputExcerpt> excerpts;
  for (const VariantSummary& variant : analysis.variants) {
    std::map<std::string, std::vector<int>> runs_of;
    for (const auto& [run, text] : variant.outputs)
      runs_of[text].push_back(run);
    for (const RunOutput& output : variant.outputs) {
      const auto runs = runs_of.extract(output.text);
      if (runs.empty()) continue;
      excerpts.push_back(
          {OutputCaption(variant.name, runs.mapped()), LinesOf(output.text)});
    }
  }
  return excerpts;
}

}  // namespace pvslice
