// SPDX-License-Identifier: GPL-2.0-or-later
// The tables and notes that the text, Markdown and HTML outputs share.
#ifndef PVSLICE_REPORT_TABLES_H_
#define PVSLICE_REPORT_TABLES_H_

#include <string>
#include <vector>

#include "base/table.h"
#include "report/analysis.h"
#include "results/quantity.h"

namespace pvslice {

// The unit in which all of a metric's values in one case are shown.
DisplayUnit UnitOf(const MetricAnalysis& measured);

// "latency_p99 (ms)".
std::string MetricLabel(const MetricAnalysis& measured);

// "1.25×", or a signed difference where a ratio would say nothing.
std::string FormatChange(const MetricAnalysis& measured, const Change& change);
// The interval of the same figure, or nothing.
std::string FormatChangeInterval(const MetricAnalysis& measured,
                                 const Change& change);
std::string FormatRatio(double ratio);

// The headline metric and closed-loop throughput, each with the CPU shares,
// then the other metrics and the counters. Tables that would be empty are left
// out.
std::vector<Table> CaseTables(const CaseAnalysis& analysis,
                              const Metric& headline);

// The headings and cells are Markdown already.
std::string TableAsMarkdown(const Table& table);

// Says whether the run was on hardware or emulated.
std::string PlatformNote(const RunHeader& header);

// Explains the marks that this run's tables use.
std::vector<std::string> Footnotes(const Analysis& analysis);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_TABLES_H_
