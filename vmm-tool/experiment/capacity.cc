// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/capacity.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "results/quantity.h"

namespace pvslice {
namespace {

absl::StatusOr<double> ParseLimit(const std::string& text,
                                  const Metric& metric) {
  const std::optional<double> unit_ns = NanosecondsIn(metric.unit);
  if (!unit_ns)
    return ParseNumber(std::string(absl::StripSuffix(text, metric.unit)), 0,
                       1e18);
  if (double bare = 0; absl::SimpleAtod(text, &bare))
    return BadInput("the limit needs a unit, as in ", text, "ms");
  ASSIGN_OR_RETURN(const absl::Duration limit,
                   ParseTime(text, absl::Microseconds(1)));
  return absl::ToDoubleNanoseconds(limit) / *unit_ns;
}

}  // namespace

absl::StatusOr<Objective> ParseObjective(const std::string& text,
                                         const Experiment& experiment) {
  const std::vector<std::string> sides =
      absl::StrSplit(text, absl::ByAnyChar("=<>"), absl::SkipWhitespace());
  if (sides.size() != 2)
    return BadInput("write it as METRIC=LIMIT, such as p99=5ms");
  std::map<std::string, std::string> metrics = {{"p50", "latency_p50"},
                                                {"p99", "latency_p99"},
                                                {"p99.9", "latency_p999"},
                                                {"p999", "latency_p999"},
                                                {"max", "longest_stall"}};
  for (const char* name : {"throughput", "latency_p50", "latency_p99",
                           "latency_p999", "longest_stall"})
    metrics[name] = name;
  for (const MetricDeclaration& declared : experiment.metrics)
    metrics[declared.name] = declared.name;
  std::vector<std::string> names;
  names.reserve(metrics.size());
  for (const auto& entry : metrics) names.push_back(entry.first);
  ASSIGN_OR_RETURN(const std::string chosen, Choose("metric", sides[0], names));
  const Metric metric = MetricOf(experiment, metrics.at(chosen));
  if (metric.better == Better::kNeither)
    return BadInput("the file does not say which way \"",
                    Printable(metric.name), "\" is better");
  ASSIGN_OR_RETURN(
      const double limit,
      ParseLimit(std::string(absl::StripAsciiWhitespace(sides[1])), metric));
  return Objective{.metric = metric.name, .limit = limit};
}

absl::Status MakeLadder(const std::string& setting,
                        std::vector<std::string> steps,
                        Experiment* experiment) {
  if (!experiment->workload->settings({}).values().contains(setting))
    return BadInput("the workload \"", experiment->workload->name,
                    "\" has no setting \"", setting, "\"");
  experiment->extra_cases.clear();
  std::erase_if(experiment->matrix,
                [&](const Axis& axis) { return axis.key == setting; });
  for (Axis& axis : experiment->matrix) {
    // Another setting climbs under the usual contention, and not alone.
    const auto usual =
        std::ranges::find_if(axis.values, [&](const std::string& value) {
          return axis.key == "load" &&
                 CaseSettings({{"load", value}}).load >= 2;
        });
    axis.values = {usual != axis.values.end() ? *usual : axis.values.front()};
  }
  Axis& ladder = experiment->matrix.emplace_back(Axis{setting});
  if (steps.empty()) {
    if (setting != "load")
      return BadInput("--vary ", setting, " needs --steps");
    // Those that this many CPUs and vCPUs allow.
    for (const char* load :
         {"1x", "1.5x", "2x", "3x", "4x", "6x", "8x", "12x", "16x"}) {
      ladder.values = {load};
      if (ExpandCases(*experiment).ok()) steps.emplace_back(load);
    }
    if (steps.empty()) return ExpandCases(*experiment).status();
  }
  std::map<double, std::string> rising;
  for (const std::string& step : steps) {
    ASSIGN_OR_RETURN(const SettingTexts spelt,
                     experiment->workload->Complete({{setting, step}}));
    double value = 0;
    if (!absl::SimpleAtod(absl::StripSuffix(spelt.at(setting), "x"), &value))
      return BadInput(
          "only a setting whose values are numbers can be varied, and ",
          setting, " is not one");
    rising[value] = step;
  }
  ladder.values.clear();
  for (const auto& step : rising) ladder.values.push_back(step.second);
  return absl::OkStatus();
}

bool IsOutOfReach(const Plan& plan, const Trial& trial,
                  const std::vector<Sample>& samples) {
  const Objective& objective = plan.options.objective;
  if (objective.empty()) return false;
  const bool at_least =
      MetricOf(plan.experiment, objective.metric).better == Better::kHigher;
  bool missed_before = false;
  for (size_t step = 0; step < trial.case_index; ++step) {
    const int runs = plan.experiment.runs;
    const auto misses =
        std::ranges::count_if(samples, [&](const Sample& sample) {
          if (sample.case_name != plan.cases[step].name ||
              sample.variant != plan.variants[trial.variant_index].name)
            return false;
          const auto value = sample.metrics.find(objective.metric);
          return value == sample.metrics.end() ||
                 (at_least ? value->second < objective.limit
                           : value->second > objective.limit);
        });
    const bool missed = 2 * misses > runs;
    if (misses == runs || (missed && missed_before)) return true;
    missed_before = missed;
  }
  return false;
}

}  // namespace pvslice
