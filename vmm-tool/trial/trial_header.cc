// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial/trial_header.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/environment.h"
#include "base/parse.h"
#include "base/status.h"
#include "results/metric.h"

namespace pvslice::host {
namespace {

// Throughput comes after latency, since the probe's rate may be a fixed one.
std::string UsualHeadline(const TrialFacts& facts) {
  for (const char* name :
       {kLatencyP99, "latency_p999", "latency_p50", kThroughput, kProbeTime}) {
    if (facts.probed.metrics.contains(name)) return name;
  }
  return facts.meter.Metrics().front().name;
}

absl::Status SetHeadline(const std::string& typed, const TrialFacts& facts,
                         RunHeader& header) {
  const std::pair<std::string, std::string> sides =
      absl::StrSplit(typed, absl::MaxSplits('=', 1));
  std::vector<std::string> names;
  for (const MetricDeclaration& metric : facts.meter.Metrics())
    names.push_back(metric.name);
  if (!facts.vm.quotas.empty()) names.emplace_back("throttled");
  for (const auto& [name, value] : facts.probed.metrics) names.push_back(name);
  header.headline = sides.first;
  if (std::ranges::count(names, sides.first) == 0) {
    ASSIGN_OR_RETURN(header.headline, Choose("metric", sides.first, names));
  }
  if (!sides.second.empty()) {
    ASSIGN_OR_RETURN(const std::string better,
                     Choose("direction", sides.second, {"higher", "lower"}));
    auto declared = std::ranges::find(header.metrics, header.headline,
                                      &MetricDeclaration::name);
    if (declared == header.metrics.end())
      declared = header.metrics.insert(header.metrics.begin(),
                                       {.name = header.headline});
    declared->better = better;
  }
  if (DescribeMetric(header.headline, header).better != Better::kNeither)
    return absl::OkStatus();
  return BadInput("say which way is better, as in ", header.headline,
                  "=lower or ", header.headline, "=higher");
}

}  // namespace

absl::StatusOr<RunHeader> MakeTrialHeader(const SystemFiles& files,
                                          const LiveTrial& trial,
                                          const TrialFacts& facts) {
  const VmProcess& vm = facts.vm;
  RunHeader header = {
      .experiment = "trial of " + vm.name,
      .description = "A running VM, with its mechanisms off and on by turns.",
      .throughput_unit = "per second",
      .started =
          absl::FormatTime(absl::RFC3339_sec, absl::Now(), absl::UTCTimeZone()),
      .accelerator = Accelerator(),
      .seed = trial.seed,
      .runs = trial.runs,
      .variants = {kTrialOff, kTrialOn},
      .cases = {{.name = kTrialCase,
                 .settings = {{"cpus", absl::StrCat(vm.vcpus.size())},
                              {"time", absl::FormatDuration(trial.time)},
                              {"warmup", absl::FormatDuration(trial.warmup)}},
                 .vms = static_cast<int>(facts.vms)}},
      .environment =
          {{"pvslice", PVSLICE_VERSION},
           {"host_kernel", files.Line("proc/sys/kernel/osrelease")},
           {"host_cpu_model", Field(files.Text("proc/cpuinfo"), "model name")},
           {"host_cpus", files.Line("sys/devices/system/cpu/online")},
           {"back_end", facts.back_end.name()},
           {"mechanisms.on",
            absl::StrJoin(MechanismNames(facts.back_end.Given(trial.on)), ",")},
           {"waits", facts.meter.name()},
           {"vm", vm.name},
           {"vm_id", vm.identity.id},
           {"vm_uuid", vm.identity.uuid},
           {"probe", absl::StrJoin(trial.probe, " ")},
           {"lab", LabDescription()}},
      .metrics = facts.meter.Metrics()};
  std::erase_if(header.environment,
                [](const auto& fact) { return fact.second.empty(); });
  for (const MetricDeclaration& metric : header.metrics) {
    if (facts.probed.metrics.contains(metric.name))
      return BadInput("pvslice measures \"", metric.name,
                      "\" itself; give the probe's metric another name");
  }
  if (!trial.probe.empty())
    header.metrics.insert(header.metrics.begin(),
                          {kProbeTime, "µs", "lower", "the time of one probe"});
  RETURN_IF_ERROR(WithContext(
      SetHeadline(
          trial.headline.empty() ? UsualHeadline(facts) : trial.headline, facts,
          header),
      "--headline"));
  return header;
}

}  // namespace pvslice::host
