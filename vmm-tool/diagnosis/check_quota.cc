// SPDX-License-Identifier: GPL-2.0-or-later
// A quota, on the VM or on a cgroup above it, that is being used up.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kNotableSharers = 0.1;  // Of the quota.

// What else is charged to a quota, in CPUs, by name.
using QuotaSharers = std::map<std::string, double>;

std::string SharersOf(const QuotaSharers& sharers, double quota) {
  std::multimap<double, std::string, std::greater<>> ranked;
  double total = 0;
  for (const auto& [name, run] : sharers) {
    ranked.emplace(run, name);
    total += run;
  }
  if (total < kNotableSharers * quota) return "";
  std::vector<std::string> names;
  for (const auto& [run, name] : ranked) names.push_back(name);
  return absl::StrFormat(
      " Other threads than the vCPUs spend %.0f%% of it: %s.",
      100 * std::min(1.0, total / quota), JoinFirst(names, 3));
}

std::string QuotaFix(const std::string& cgroup, const Vms& vms, double quota,
                     bool shared) {
  const std::string unit = Path(cgroup).filename();
  const bool systemds =
      (unit.ends_with(".slice") || unit.ends_with(".service")) &&
      !KubeletOwns(cgroup);
  const auto under =
      std::ranges::count_if(vms[0]->vcpus, [&](const SurveyedVcpu& vcpu) {
        return std::ranges::count(vcpu.thread.cgroups, cgroup) > 0;
      });
  return absl::StrCat(
      "Raise or remove the quota",
      systemds ? HowToSet(unit, "CPUQuota=") : HowTo(Change::kQuota, vms),
      vms.size() == 1 && !shared &&
              static_cast<double>(under) > std::max(1.0, quota)
          ? ", or give the VM no more vCPUs than the quota pays for."
          : ".");
}

}  // namespace

void CheckQuota(const Accounts& accounts, Findings& findings) {
  std::map<std::string, Vms> by_cgroup;
  for (const SurveyedVm& vm : accounts.survey.vms) {
    for (const auto& [cgroup, throttling] : vm.usage.throttling) {
      if (throttling.fraction() >= kThrottledFraction)
        by_cgroup[cgroup].push_back(&vm);
    }
  }
  std::map<std::string, QuotaSharers> sharers;
  for (const BusyThread& thread : accounts.survey.work.threads) {
    for (const std::string& cgroup : thread.cgroups) {
      if (by_cgroup.contains(cgroup))
        sharers[cgroup][thread.thread] += thread.run;
    }
  }
  for (const auto& [cgroup, vms] : by_cgroup) {
    const CpuSetting& quota = vms[0]->process.quotas.at(cgroup);
    const Throttling& throttling = vms[0]->usage.throttling.at(cgroup);
    const std::string others = SharersOf(sharers[cgroup], quota.value);
    Finding finding = {
        "cpu-quota", Severity::kProblem, vms,
        absl::StrFormat(
            "/%s sets a quota of %.3g CPUs, which throttled it in %d of %d "
            "periods. That stalls the guest even on an idle host.%s",
            quota.file, quota.value, throttling.throttled_periods,
            throttling.periods, others),
        QuotaFix(cgroup, vms, quota.value, !others.empty())};
    for (const SurveyedVm* vm : vms) {
      if (accounts.waiting.contains(vm) &&
          accounts.waiting.at(vm).quotas.contains(cgroup))
        finding.explains +=
            vm->wait() * accounts.waiting.at(vm).quotas.at(cgroup);
    }
    ExcuseIntendedLimit(finding);
    findings.push_back(std::move(finding));
  }
}

}  // namespace pvslice::host
