// SPDX-License-Identifier: GPL-2.0-or-later
// The catalogue of metrics: the unit, direction and plain name of each.
#ifndef PVSLICE_RESULTS_METRIC_H_
#define PVSLICE_RESULTS_METRIC_H_

#include <string>
#include <vector>

#include "results/results.h"

namespace pvslice {

inline constexpr const char* kThroughput = "throughput";
// Present only under open-loop load, where throughput is the achieved rate.
inline constexpr const char* kOfferedRate = "offered_rate";
inline constexpr const char* kLatencyP99 = "latency_p99";
inline constexpr const char* kCpuShare = "cpu_share";
inline constexpr const char* kNeighbourCpuShare = "neighbour_cpu_share";
inline constexpr const char* kNeighbourWork =
    "neighbour_throughput_per_cpu_second";

enum class Better { kNeither, kHigher, kLower };

struct Metric {
  std::string name;
  std::string unit;  // Of the stored values.
  Better better = Better::kNeither;
  std::string title;  // In plain words, to stand inside a sentence.
  std::string note;   // What the reference adds to the title, in Markdown.
  // It explains a result, and is no gain or loss in itself.
  bool diagnostic = false;
  // Its values lie around zero, where a ratio says nothing.
  bool by_difference = false;
  int position = 0;  // In tables. Undeclared metrics share the last.
};

// In the order of display. `rate` is the unit of the run's throughput.
std::vector<Metric> Catalogue(const std::string& rate);

// Whether pvslice itself defines the metric, whatever a run declares.
bool IsCatalogued(const std::string& name);

// The catalogue's entry, with each field that `header` declares put in its
// place. A metric that neither knows has no unit and no direction.
Metric DescribeMetric(const std::string& name, const RunHeader& header);

// "higher", "lower" or empty, as MetricDeclaration::better has it.
std::string BetterAsText(Better better);

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_METRIC_H_
