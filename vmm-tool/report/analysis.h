// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a run's samples into the figures that every output format shows.
#ifndef PVSLICE_REPORT_ANALYSIS_H_
#define PVSLICE_REPORT_ANALYSIS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "results/metric.h"
#include "results/results.h"
#include "stats/shift.h"

namespace pvslice {

struct AnalysisOptions {
  std::string baseline;              // Empty: the run's first variant.
  std::vector<std::string> metrics;  // Empty: all.
};

// One variant against the baseline.
struct Change {
  std::optional<Estimate> ratio;
  Estimate difference;
  double p = 1;

  bool significant() const;
};

// One variant's values of one metric.
struct Series {
  std::string variant;
  std::vector<double> values;  // Never empty.
  double median = 0;
  std::optional<Change> change;  // Absent for the baseline.
};

struct MetricAnalysis {
  Metric metric;
  std::vector<Series> series;  // The first is this metric's baseline.
};

// What is shown beside a variant's metrics, whichever of them were asked for.
struct VariantSummary {
  std::string name;
  size_t samples = 0;
  std::optional<double> cpu_share;  // Medians, in percent.
  std::optional<double> neighbour_cpu_share;
  std::optional<Estimate> fair_rate_percent;
  std::map<std::string, uint64_t> counters;  // Totals.
  std::vector<LatencyBucket> latency;        // Of all samples together.
};

struct CaseAnalysis {
  std::string name;
  std::vector<VariantSummary> variants;  // Those with samples, baseline first.
  std::vector<MetricAnalysis> metrics;
  std::vector<Timeline> timelines;  // The first of each variant, in order.

  // Null if there is none.
  const MetricAnalysis* FindMetric(const std::string& metric) const;
  const VariantSummary* FindVariant(const std::string& variant) const;
};

struct Analysis {
  RunHeader header;
  std::vector<CaseAnalysis> cases;  // Those with samples.
  std::vector<std::string> warnings;
};

// Runs are analysed apart: their samples were not interleaved, so pooling them
// would pass drift off as an effect.
absl::StatusOr<std::vector<Analysis>> Analyse(const std::vector<Results>& runs,
                                              const AnalysisOptions& options);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_ANALYSIS_H_
