// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/tables.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/kvm_counters.h"
#include "stats/mann_whitney.h"

namespace pvslice {
namespace {

using Row = std::vector<std::string>;

std::string FormatSigned(double value) {
  return (value > 0 ? "+" : "") + FormatNumber(value);
}

std::string FormatP(double p) {
  return p < 0.001 ? "<0.001" : absl::StrFormat("%.3f", p);
}

std::string FormatPercent(const std::optional<double>& value) {
  return value ? absl::StrFormat("%.1f%%", *value) : "";
}

bool FallsShort(const Estimate& estimate) {
  return estimate.interval && estimate.interval->confidence < 1 - kSignificance;
}

std::string FormatInterval(const Estimate& estimate,
                           std::string (*format)(double), double factor = 1) {
  if (!estimate.interval) return "";
  return absl::StrCat("[", format(estimate.interval->low * factor), ", ",
                      format(estimate.interval->high * factor), "]",
                      FallsShort(estimate) ? "*" : "");
}

// "5", or "5+4" if the two differ.
std::string BothCounts(size_t baseline, size_t variant) {
  return baseline == variant ? absl::StrCat(variant)
                             : absl::StrCat(baseline, "+", variant);
}

// The cells under "ratio", "95% interval", "p" and "n".
Row ChangeCells(const MetricAnalysis& analysis, const Series& series) {
  const size_t n = series.values.size();
  if (!series.change) return {"", "", "", absl::StrCat(n)};
  const Change& change = *series.change;
  std::string counts = BothCounts(analysis.series[0].values.size(), n);
  if (change.boots) {
    const std::string boots =
        BothCounts(change.boots->baseline, change.boots->variant);
    absl::StrAppend(&counts, " in ", boots, boots == "1" ? " boot" : " boots");
  }
  return {(change.significant() ? "" : "~ ") + FormatChange(analysis, change),
          FormatChangeInterval(analysis, change), FormatP(change.p), counts};
}

void Extend(Row& row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
}

std::string MedianCell(const MetricAnalysis& measured, const Series& series) {
  return FormatNumber(series.median * UnitOf(measured).factor);
}

// A row for each variant.
Table LeadingTable(const CaseAnalysis& analysis,
                   const MetricAnalysis& measured) {
  Table table = {{{MetricLabel(measured), false},
                  {"median"},
                  {"ratio"},
                  {"95% interval"},
                  {"p"},
                  {"n"},
                  {"CPU share"},
                  {"neighbour"},
                  {"of fair rate"}}};
  for (const Series& series : measured.series) {
    const VariantSummary& variant = *analysis.FindVariant(series.variant);
    std::string fair_rate;
    if (const auto& percent = variant.fair_rate_percent;
        percent && measured.metric.name == kThroughput) {
      fair_rate = FormatNumber(percent->value) + "%";
      if (percent->interval) {
        fair_rate += " " + FormatInterval(*percent, FormatNumber);
      }
    }
    Row& row = table.rows.emplace_back(
        Row{series.variant, MedianCell(measured, series)});
    Extend(row, ChangeCells(measured, series));
    Extend(row,
           {FormatPercent(variant.MedianOf(kCpuShare)),
            FormatPercent(variant.MedianOf(kNeighbourCpuShare)), fair_rate});
  }
  return table;
}

Table OtherMetricsTable(const CaseAnalysis& analysis,
                        const std::set<std::string>& shown) {
  Table table = {{{"metric", false},
                  {"baseline", false},
                  {"median"},
                  {"variant", false},
                  {"median"},
                  {"ratio"},
                  {"95% interval"},
                  {"p"},
                  {"n"}}};
  for (const MetricAnalysis& each : analysis.metrics) {
    if (shown.contains(each.metric.name)) continue;
    const Series& baseline = each.series[0];
    Row lead = {MetricLabel(each), "", ""};
    if (each.series.size() > 1) {
      lead = {lead[0], baseline.variant, MedianCell(each, baseline)};
    }
    for (const Series& series : each.series) {
      if (!series.change && each.series.size() > 1) continue;
      Row& row = table.rows.emplace_back(std::exchange(lead, Row(3)));
      Extend(row, {series.variant, MedianCell(each, series)});
      Extend(row, ChangeCells(each, series));
    }
  }
  return table;
}

Table CounterTable(const CaseAnalysis& analysis) {
  Table table = {{{"counter (total)", false}}};
  for (const VariantSummary& variant : analysis.variants) {
    table.columns.push_back({variant.name});
  }
  for (const KvmCounter& counter : kKvmCounters) {
    if (counter.upstream) continue;
    Row row = {counter.name};
    bool counted = false;
    for (const VariantSummary& variant : analysis.variants) {
      const auto found = variant.counters.find(counter.name);
      const bool present = found != variant.counters.end();
      row.push_back(present ? GroupThousands(absl::StrCat(found->second))
                            : "-");
      counted = counted || present;
    }
    if (counted) table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

DisplayUnit UnitOf(const MetricAnalysis& measured) {
  double largest = 0;
  for (const Series& series : measured.series) {
    largest = std::max(largest, std::abs(series.median));
  }
  return UnitFor(largest, measured.metric.unit);
}

std::string MetricLabel(const MetricAnalysis& measured) {
  const std::string unit = UnitOf(measured).name;
  if (unit.empty()) return measured.metric.name;
  return absl::StrCat(measured.metric.name, " (", unit, ")");
}

std::string FormatChange(const MetricAnalysis& measured, const Change& change) {
  if (measured.metric.by_difference || !change.ratio) {
    return FormatSigned(change.difference.value * UnitOf(measured).factor);
  }
  return FormatRatio(change.ratio->value) + "×";
}

std::string FormatChangeInterval(const MetricAnalysis& measured,
                                 const Change& change) {
  if (measured.metric.by_difference || !change.ratio) {
    return FormatInterval(change.difference, FormatSigned,
                          UnitOf(measured).factor);
  }
  return FormatInterval(*change.ratio, FormatRatio);
}

std::string TableAsMarkdown(const Table& table) {
  std::string text = "|";
  std::string rule = "|";
  for (const Table::Column& column : table.columns) {
    absl::StrAppend(&text, " ", column.heading, " |");
    rule += column.numeric ? "--:|" : "---|";
  }
  absl::StrAppend(&text, "\n", rule, "\n");
  for (const auto& row : table.rows) {
    for (const std::string& cell : row) absl::StrAppend(&text, "| ", cell, " ");
    text += "|\n";
  }
  return text;
}

std::string FormatRatio(double ratio) {
  return ratio >= 0.1 && ratio < 1 ? absl::StrFormat("%.2f", ratio)
                                   : FormatNumber(ratio);
}

std::vector<Table> CaseTables(const CaseAnalysis& analysis,
                              const Metric& headline) {
  std::vector<std::string> leading = {headline.name};
  if (!analysis.variants[0].values.contains(kOfferedRate)) {
    leading.emplace_back(kThroughput);
  }
  std::vector<Table> tables;
  std::set<std::string> shown;
  for (const std::string& name : leading) {
    const MetricAnalysis* measured = analysis.FindMetric(name);
    if (measured != nullptr && shown.insert(name).second) {
      tables.push_back(LeadingTable(analysis, *measured));
    }
  }
  tables.push_back(OtherMetricsTable(analysis, shown));
  tables.push_back(CounterTable(analysis));
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  for (Table& table : tables) DropEmptyColumns(table);
  return tables;
}

std::string PlatformNote(const RunHeader& header) {
  if (!header.emulated()) return "Measured with KVM on hardware.";
  return absl::StrCat("Measured on an emulated host (", header.accelerator,
                      "): these are scheduling effects, not hardware speeds.");
}

std::vector<std::string> Footnotes(const Analysis& analysis) {
  bool noise = false;
  bool difference = false;
  bool by_boot = false;
  bool too_few_runs = false;
  bool too_few_boots = false;
  for (const CaseAnalysis& each : analysis.cases) {
    for (const auto& [metric, all] : each.metrics) {
      for (const Series& series : all) {
        if (!series.change) continue;
        const Change& change = *series.change;
        noise = noise || !change.significant();
        difference = difference || metric.by_difference || !change.ratio;
        by_boot = by_boot || change.boots;
        if (!change.decidable() || FallsShort(change.difference)) {
          (change.boots ? too_few_boots : too_few_runs) = true;
        }
      }
    }
    for (const VariantSummary& variant : each.variants) {
      if (variant.fair_rate_percent && FallsShort(*variant.fair_rate_percent)) {
        (variant.fair_rate_counts_boots ? too_few_boots : too_few_runs) = true;
      }
    }
  }
  std::vector<std::string> notes;
  if (noise) {
    notes.emplace_back(
        "~ marks a change that is not significant (Mann-Whitney p ≥ 0.05).");
  }
  if (difference) {
    notes.emplace_back(
        "Shares in points, and baselines of zero or less, are compared by "
        "difference (+ or -), not ratio.");
  }
  if (by_boot) {
    notes.emplace_back(
        "Where n names boots, the two variants shared none, so p and the "
        "interval come from each boot's median.");
  }
  if (too_few_boots) {
    notes.emplace_back(
        "Too few boots for 95% confidence, which takes --boots 4; * marks the "
        "full range seen.");
  }
  if (too_few_runs) {
    notes.emplace_back(
        "Too few runs for 95% confidence, which takes 4 of each variant; * "
        "marks the full range seen.");
  }
  return notes;
}

}  // namespace pvslice
