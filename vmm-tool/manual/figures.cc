// SPDX-License-Identifier: GPL-2.0-or-later
#include "manual/figures.h"

#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "manual/cell.h"
#include "manual/losses.h"
#include "report/cases.h"
#include "report/plots.h"
#include "report/svg.h"
#include "report/tables.h"

namespace pvslice {
namespace {

using TextPairs = std::vector<std::pair<std::string, std::string>>;

struct FigureRow {
  std::string label;  // Empty after the first case of a run.
  std::string run_name;
  const Analysis& run;
  const CaseAnalysis& of;
};

absl::StatusOr<TextPairs> PairsIn(toml::node_view<const toml::node> list) {
  if (!list.is_array()) return BadInput("it needs rows and columns");
  TextPairs pairs;
  for (const toml::node& item : *list.as_array()) {
    const toml::node_view pair(item);
    if (!pair[0].is_string() || !pair[1].is_string() || pair[2])
      return BadInput("line ", item.source().begin.line, " is not two strings");
    pairs.emplace_back(pair[0].value_or(""), pair[1].value_or(""));
  }
  return pairs;
}

// A row names a run, and perhaps one case. Without one it stands for all cases
// but the guest's alone.
absl::StatusOr<std::vector<FigureRow>> RowsOf(const TextPairs& listed,
                                              const StoredRuns& runs) {
  std::vector<FigureRow> rows;
  for (auto [label, source] : listed) {
    const auto [name, wanted] =
        std::pair<std::string, std::string>(absl::StrSplit(source, ' '));
    if (!runs.contains(name)) continue;
    const Analysis& run = runs.at(name);
    const size_t before = rows.size();
    for (const CaseAnalysis& each : run.cases) {
      if (wanted.empty() ? each.name != each.info.alone : each.name == wanted)
        rows.push_back({std::exchange(label, ""), name, run, each});
    }
    if (rows.size() == before)
      return BadInput("the row \"", source, "\" matches no case of its run");
  }
  return rows;
}

// "+6.1 FORMULA" is about the same case of the run NAME-6.1, if there is one.
absl::StatusOr<std::string> CellOf(const std::string& formula,
                                   const FigureRow& row, const StoredRuns& runs,
                                   std::set<const Analysis*>* shown) {
  if (!formula.starts_with('+')) return FigureCell(formula, row.run, row.of);
  const auto [suffix, rest] = std::pair<std::string, std::string>(
      absl::StrSplit(formula.substr(1), absl::MaxSplits(' ', 1)));
  const auto other = runs.find(row.run_name + "-" + suffix);
  if (other == runs.end()) return "";
  const Analysis& run = other->second;
  const auto of =
      std::ranges::find(run.cases, row.of.name, &CaseAnalysis::name);
  if (of == run.cases.end()) return "";
  shown->insert(&run);
  return FigureCell(rest, run, *of);
}

absl::StatusOr<std::string> FigureTable(const TextPairs& columns,
                                        const std::vector<FigureRow>& rows,
                                        const StoredRuns& runs,
                                        std::set<const Analysis*>* shown) {
  Table table;
  for (const auto& [heading, formula] : columns)
    table.columns.push_back({heading, formula != "label" && formula != "case"});
  for (const FigureRow& row : rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const auto& [heading, formula] : columns) {
      if (formula == "label") {
        cells.push_back(row.label);
      } else if (formula == "case") {
        cells.emplace_back(absl::StripPrefix(CaseLabel(row.of.name), "load "));
      } else {
        ASSIGN_OR_RETURN(cells.emplace_back(),
                         CellOf(formula, row, runs, shown));
      }
    }
  }
  DropEmptyColumns(table);
  return rows.empty() ? "" : TableAsMarkdown(table);
}

// A panel of bars for each row, two abreast.
std::string FigurePlot(const std::vector<FigureRow>& rows) {
  // So that a variant has one colour in all panels.
  Analysis all;
  size_t most_bars = 0;
  for (const FigureRow& row : rows) {
    most_bars = std::max(most_bars, row.of.variants.size() + 1);
    for (const std::string& variant : row.run.variants) {
      if (std::ranges::count(all.variants, variant) == 0)
        all.variants.push_back(variant);
    }
  }
  const Palette palette(all);
  const double height = 44 + 26 * static_cast<double>(most_bars);
  Svg svg;
  Point corner = {0, 0};
  for (const FigureRow& row : rows) {
    const Metric& metric = row.run.headline;
    svg.Text({corner.x + 80, corner.y + 20},
             absl::StrCat(row.label, ": ", metric.title, ", ",
                          BetterAsText(metric.better), " is better",
                          row.run.header.emulated() ? " (emulated)" : ""));
    svg.Inset({corner.x, corner.y + 30},
              PlotHeadline(row.run, row.of, palette));
    corner = corner.x == 0 ? Point{kPlotWidth, corner.y}
                           : Point{0, corner.y + height};
  }
  return svg.Finish({2 * kPlotWidth, corner.y + (corner.x == 0 ? 0 : height)},
                    "Each variant's median, for several workloads");
}

absl::StatusOr<std::string> FigureBlock(
    const std::string& name, toml::node_view<const toml::node> layout,
    const StoredRuns& runs, std::set<const Analysis*>* shown) {
  ASSIGN_OR_RETURN(const TextPairs listed, PairsIn(layout["rows"]));
  ASSIGN_OR_RETURN(const std::vector<FigureRow> rows, RowsOf(listed, runs));
  for (const FigureRow& row : rows) shown->insert(&row.run);
  if (name == "plot") return FigurePlot(rows);
  ASSIGN_OR_RETURN(const TextPairs columns, PairsIn(layout["columns"]));
  return FigureTable(columns, rows, runs, shown);
}

}  // namespace

absl::StatusOr<NamedTexts> FigureBlocks(const std::string& layout,
                                        const StoredRuns& runs) {
  toml::table tables;
  try {
    tables = toml::parse(layout);
  } catch (const toml::parse_error& error) {
    return BadInput("line ", error.source().begin.line, ": ",
                    std::string(error.description()));
  }
  NamedTexts blocks;
  std::set<const Analysis*> shown;
  for (const auto& [key, table] : std::as_const(tables)) {
    const std::string name(key.str());
    const absl::StatusOr<std::string> block =
        FigureBlock(name, toml::node_view(table), runs, &shown);
    RETURN_IF_ERROR(WithContext(block.status(), "[" + name + "]"));
    blocks[name] = *block;
  }
  std::string commands;
  for (const auto& [name, run] : runs) {
    if (!shown.contains(&run))
      return BadInput("no row shows the run ", name,
                      "; add one, or remove the run");
    absl::StrAppend(&commands, run.header.environment.at(kCommandLine),
                    " --out ", name, "\n");
  }
  blocks["every-loss"] = LossTable(runs);
  blocks["commands"] = absl::StrCat("```sh\n", commands, "```\n");
  return blocks;
}

}  // namespace pvslice
