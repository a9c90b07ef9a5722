// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/repeated.h"

#include "absl/strings/ascii.h"
#include "base/interrupt.h"
#include "base/printed_metrics.h"
#include "base/status.h"
#include "harness/crew.h"
#include "stats/quantile.h"

namespace pvslice {
namespace {

std::string EndOf(const std::string& text) {
  return text.substr(text.size() - std::min(text.size(), kMostOutputBytes));
}

absl::StatusOr<Measurement> RepeatUntil(
    const ProcessSpec& program, bool with_metrics,
    const std::function<absl::StatusOr<bool>(absl::Duration elapsed)>& over) {
  Measurement result;
  std::map<std::string, std::vector<double>> printed;
  const absl::Duration start = MonotonicNow();
  for (bool done = false; !done;) {
    const int64_t before = NowNs();
    ASSIGN_OR_RETURN(const ProcessResult run, Capture(program));
    result.latency.Record(NowNs() - before);
    ++result.operations;
    RETURN_IF_ERROR(run.Check(program.argv.front()));
    result.output = EndOf(EndOf(run.error) + EndOf(run.output));
    ASSIGN_OR_RETURN(done, over(MonotonicNow() - start));
    if (!with_metrics) continue;
    const auto metrics = MetricsOnLastLine(run.output);
    RETURN_IF_ERROR(WithContext(metrics.status(), "with metrics = \"json\""));
    for (const auto& [name, value] : *metrics) printed[name].push_back(value);
  }
  result.seconds = absl::ToDoubleSeconds(MonotonicNow() - start);
  for (const auto& [name, values] : printed)
    result.metrics[name] = Median(values);
  return result;
}

}  // namespace

absl::StatusOr<Measurement> RunRepeatedly(const ProcessSpec& program,
                                          const Job& job, Window* window) {
  const CaseSettings settings(job.settings);
  const bool with_metrics = job.programs.json_metrics;
  const auto warm = [&](absl::Duration elapsed) {
    return elapsed >= settings.warmup;
  };
  if (!warm(absl::ZeroDuration()))
    RETURN_IF_ERROR(RepeatUntil(program, with_metrics, warm).status());
  RETURN_IF_ERROR(window->Begin());
  ASSIGN_OR_RETURN(
      Measurement result,
      RepeatUntil(program, with_metrics, [&](absl::Duration elapsed) {
        return window->Over(elapsed, settings.time);
      }));
  RETURN_IF_ERROR(window->End());
  return result;
}

}  // namespace pvslice
