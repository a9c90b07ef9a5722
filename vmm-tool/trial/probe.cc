// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial/probe.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/interrupt.h"
#include "base/printed_metrics.h"
#include "base/process.h"
#include "base/status.h"
#include "results/own_metric.h"
#include "stats/quantile.h"

namespace pvslice::host {
namespace {

constexpr size_t kMostProbeOutput = 4096;

absl::StatusOr<std::map<std::string, double>> PrintedByProbe(
    const std::string& output) {
  const absl::string_view text = absl::StripTrailingAsciiWhitespace(output);
  if (!absl::StartsWith(
          absl::StripLeadingAsciiWhitespace(text.substr(text.rfind('\n') + 1)),
          "{"))
    return std::map<std::string, double>();
  ASSIGN_OR_RETURN(auto metrics, MetricsOnLastLine(output));
  RETURN_IF_ERROR(CheckOwnMetrics(metrics));
  if (metrics.contains(kProbeTime))
    return Failed("pvslice measures \"", kProbeTime,
                  "\" itself; give your metric another name");
  return metrics;
}

}  // namespace

absl::StatusOr<ProbeResult> RunProbe(const std::vector<std::string>& argv,
                                     absl::Duration time,
                                     absl::Duration timeout) {
  ProbeResult result;
  std::map<std::string, std::vector<double>> values;
  const absl::Duration end = MonotonicNow() + time;
  do {
    const absl::Duration start = MonotonicNow();
    ASSIGN_OR_RETURN(const ProcessResult run, Capture({.argv = argv}, timeout));
    values[kProbeTime].push_back(
        absl::ToDoubleMicroseconds(MonotonicNow() - start));
    RETURN_IF_ERROR(run.Check(argv.front()));
    ASSIGN_OR_RETURN(const auto printed, PrintedByProbe(run.output));
    for (const auto& [name, value] : printed) values[name].push_back(value);
    result.output = run.error + run.output;
    result.output.erase(0, result.output.size() - std::min(result.output.size(),
                                                           kMostProbeOutput));
  } while (MonotonicNow() < end);
  for (const auto& [name, all] : values) result.metrics[name] = Median(all);
  return result;
}

}  // namespace pvslice::host
