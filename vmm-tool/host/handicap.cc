// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/handicap.h"

#include <sched.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace pvslice::host {
namespace {

// Of its rivals' weight for each vCPU.
constexpr double kNoticeablyLess = 0.7;

// A cgroup with vCPUs in or below it.
struct WeighedGroup {
  Handicap handicap;
  CpuMask allowed;
  CpuList cpus;
};
using SiblingGroups = std::map<std::string, WeighedGroup>;

std::map<std::string, SiblingGroups> GroupByParent(const Survey& survey) {
  std::map<std::string, SiblingGroups> by_parent;
  for (const SurveyedVm& vm : survey.vms) {
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      const std::vector<std::string>& cgroups = vcpu.thread.cgroups;
      for (size_t i = 0; i + 1 < cgroups.size(); ++i) {
        WeighedGroup& group = by_parent[cgroups[i + 1]][cgroups[i]];
        AddOnce(group.handicap.vms, vm);
        group.allowed |= vcpu.place.allowed;
        ++group.handicap.vcpus;
      }
    }
  }
  return by_parent;
}

double UpperMedian(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// For each group, the median of `value` among the others on each of its CPUs,
// and then the median of those. No two groups are ever compared.
template <typename Value>
void SetUsual(SiblingGroups& siblings, Value value, double Handicap::* usual) {
  std::map<int, std::vector<double>> by_cpu;
  for (const auto& [cgroup, group] : siblings) {
    for (const int cpu : group.cpus)
      by_cpu[cpu].push_back(value(group.handicap));
  }
  for (auto& [cpu, values] : by_cpu) std::ranges::sort(values);
  for (auto& [cgroup, group] : siblings) {
    std::vector<double> medians;
    for (const int cpu : group.cpus) {
      const std::vector<double>& values = by_cpu[cpu];
      if (values.size() < 2) continue;
      const size_t middle = (values.size() - 1) / 2;
      medians.push_back(values[middle] < value(group.handicap)
                            ? values[middle]
                            : values[middle + 1]);
    }
    group.handicap.*usual = UpperMedian(std::move(medians));
  }
}

// The only cgroup here that holds VMs competes with the host's services.
void CompareWithServices(const SystemFiles& files, const std::string& parent,
                         const std::string& cgroup, Handicap& handicap) {
  std::vector<double> weights;
  for (const std::string& name : files.List(parent)) {
    const std::string other = absl::StrCat(parent, "/", name);
    if (other == cgroup || name.starts_with("cpu") ||
        name.starts_with("cgroup.") || name.starts_with("memory.")) {
      continue;
    }
    if (const auto weight = ReadWeight(files, other))
      weights.push_back(weight->value);
  }
  handicap.usual = UpperMedian(std::move(weights));
  handicap.usual_per_vcpu = handicap.usual / handicap.vcpus;
}

void Compare(const SystemFiles& files, const std::string& parent,
             SiblingGroups& siblings) {
  const bool alone = siblings.size() == 1;
  const auto differ = [](const auto& one, const auto& next) {
    return one.second.handicap.vms != next.second.handicap.vms;
  };
  // libvirt's cgroups for the vCPUs of one VM.
  if (!alone && std::ranges::adjacent_find(siblings, differ) == siblings.end())
    return;
  for (auto& [cgroup, group] : siblings) {
    const std::optional<CpuSetting> weight = ReadWeight(files, cgroup);
    if (!weight) continue;
    group.handicap.weight = *weight;
    group.cpus = ListCpus(group.allowed);
    if (alone) CompareWithServices(files, parent, cgroup, group.handicap);
  }
  if (alone) return;
  SetUsual(
      siblings, [](const Handicap& one) { return one.weight.value; },
      &Handicap::usual);
  SetUsual(
      siblings,
      [](const Handicap& one) { return one.weight.value / one.vcpus; },
      &Handicap::usual_per_vcpu);
}

bool HasLowPriority(const SurveyedVm& vm) {
  return std::ranges::any_of(vm.usage.vcpus, [](const auto& vcpu) {
    return vcpu.second.stat->nice > 0 || vcpu.second.stat->policy == SCHED_IDLE;
  });
}

}  // namespace

std::vector<Handicap> FindHandicaps(const Survey& survey) {
  std::vector<Handicap> handicaps;
  for (auto& [parent, siblings] : GroupByParent(survey)) {
    Compare(survey.files, parent, siblings);
    for (auto& [cgroup, group] : siblings) {
      Handicap& one = group.handicap;
      // Weights in proportion to vCPU counts are fair, however far apart.
      const double per_vcpu = one.weight.value / one.vcpus;
      if (per_vcpu >= kNoticeablyLess * one.usual_per_vcpu) continue;
      one.glaring = 4 * one.weight.value <= one.usual &&
                    2 * per_vcpu <= one.usual_per_vcpu;
      handicaps.push_back(std::move(one));
    }
  }
  for (const SurveyedVm& vm : survey.vms) {
    if (HasLowPriority(vm)) handicaps.push_back({.vms = {&vm}});
  }
  return handicaps;
}

}  // namespace pvslice::host
