// SPDX-License-Identifier: GPL-2.0-or-later
#include "results/own_metric.h"

#include "base/status.h"
#include "results/metric.h"

namespace pvslice {

bool IsLatency(const std::string& name) {
  return name == "latency_p50" || name == kLatencyP99 ||
         name == "latency_p999" || name == "longest_stall";
}

absl::Status CheckOwnMetric(const std::string& name) {
  if (name.empty() || name.size() > 100)
    return BadInput("a metric's name must have 1 to 100 bytes");
  if (!IsCatalogued(name) || IsLatency(name) || name == kThroughput ||
      name == kOfferedRate)
    return absl::OkStatus();
  return BadInput("pvslice measures \"", name,
                  "\" itself; give your metric another name");
}

absl::Status CheckOwnMetrics(const std::map<std::string, double>& own) {
  if (own.size() > kMostOwnMetrics)
    return Failed("the command printed more than the limit of ",
                  kMostOwnMetrics, " metrics");
  for (const auto& [name, value] : own) {
    if (const absl::Status status = CheckOwnMetric(name); !status.ok())
      return Failed(status.message());
  }
  return absl::OkStatus();
}

}  // namespace pvslice
