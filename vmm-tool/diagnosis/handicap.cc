// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/handicap.h"

#include <sched.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "diagnosis/weight_mode.h"

namespace pvslice::host {
namespace {

// Of its rivals' weight for each vCPU.
constexpr double kNoticeablyLess = 0.7;
// In CPUs, for a cgroup without VMs to be a rival.
constexpr double kBusyService = 0.1;

// A cgroup with vCPUs in or below it.
struct WeighedGroup {
  Handicap handicap;
  CpuMask allowed;
  CpuList cpus;
  double demand = 0;     // Of its vCPUs.
  double vcpu_part = 0;  // Of its weight, that each of them has.
  // The median of its rivals' weights, each divided by its vCPUs.
  double usual_divided = 0;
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
        group.demand += vcpu.demand;
      }
    }
  }
  return by_parent;
}

// A cgroup that has busy threads of the host's.
struct ServiceGroup {
  double run = 0;
  CpuMask cpus;
};
using ServiceGroups = std::map<std::string, ServiceGroup>;

std::map<std::string, ServiceGroups> ServicesByParent(const Survey& survey) {
  std::set<int> vms;
  for (const SurveyedVm& vm : survey.vms) vms.insert(vm.process.pid);
  std::map<std::string, ServiceGroups> by_parent;
  for (const BusyThread& thread : survey.work.threads) {
    if (vms.contains(thread.owner) || thread.realtime) continue;
    for (size_t i = 0; i + 1 < thread.cgroups.size(); ++i) {
      ServiceGroup& group = by_parent[thread.cgroups[i + 1]][thread.cgroups[i]];
      group.run += thread.run;
      for (const int cpu : thread.cpus) group.cpus.set(cpu);
    }
  }
  return by_parent;
}

bool IsHandicapped(const Handicap& one) {
  return one.per_vcpu < kNoticeablyLess * one.usual_per_vcpu;
}

// One more than the highest that any of them may use.
size_t CpusSpanned(const SiblingGroups& siblings) {
  int count = 0;
  for (const auto& [cgroup, group] : siblings) {
    if (!group.cpus.empty()) count = std::max(count, group.cpus.back() + 1);
  }
  return count;
}

double UpperMedian(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// For each group, the median of `value` among the others on each of its CPUs,
// and then the median of those. No two groups are ever compared.
template <typename Value, typename Field>
void SetUsual(SiblingGroups& siblings, Value value, Field usual) {
  std::vector<std::vector<double>> by_cpu(CpusSpanned(siblings));
  for (const auto& [cgroup, group] : siblings) {
    for (const int cpu : group.cpus)
      by_cpu[cpu].push_back(value(group.handicap));
  }
  for (std::vector<double>& values : by_cpu) std::ranges::sort(values);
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
    usual(group) = UpperMedian(std::move(medians));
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
}

// A median hides one heavy neighbour among many light ones, though its vCPUs
// take their time from all of them.
void CompareWithBusyVms(SiblingGroups& siblings) {
  struct Sums {
    double demand = 0;
    double weight = 0;
    double per_vcpu = 0;
  };
  std::vector<Sums> by_cpu(CpusSpanned(siblings));
  for (const auto& [cgroup, group] : siblings) {
    for (const int cpu : group.cpus) {
      const double demand =
          group.demand / static_cast<double>(group.cpus.size());
      Sums& sums = by_cpu[cpu];
      sums.demand += demand;
      sums.weight += demand * group.handicap.weight.value;
      sums.per_vcpu += demand * group.handicap.per_vcpu;
    }
  }
  for (auto& [cgroup, group] : siblings) {
    Handicap& one = group.handicap;
    if (IsHandicapped(one)) continue;
    Sums rivals = {-group.demand, -group.demand * one.weight.value,
                   -group.demand * one.per_vcpu};
    for (const int cpu : group.cpus) {
      const Sums& sums = by_cpu[cpu];
      rivals.demand += sums.demand;
      rivals.weight += sums.weight;
      rivals.per_vcpu += sums.per_vcpu;
    }
    if (rivals.demand < kBusyService) continue;
    one.usual_is = "the mean weight of its busy neighbours";
    one.usual = rivals.weight / rivals.demand;
    one.usual_per_vcpu = rivals.per_vcpu / rivals.demand;
  }
}

// With the busiest cgroup beside it that has no VM, and runs on its CPUs.
void CompareWithBusyServices(const SystemFiles& files,
                             const ServiceGroups& services,
                             SiblingGroups& siblings) {
  std::map<int, const ServiceGroups::value_type*> busiest;
  std::map<std::string, double> weights;
  for (const auto& service : services) {
    if (service.second.run < kBusyService || siblings.contains(service.first))
      continue;
    weights[service.first] =
        ReadWeight(files, service.first).value_or(CpuSetting()).value;
    for (const int cpu : ListCpus(service.second.cpus)) {
      const auto*& known = busiest[cpu];
      if (known == nullptr || known->second.run < service.second.run)
        known = &service;
    }
  }
  if (busiest.empty()) return;
  for (auto& [cgroup, group] : siblings) {
    Handicap& one = group.handicap;
    const ServiceGroups::value_type* rival = nullptr;
    for (const int cpu : group.cpus) {
      const auto found = busiest.find(cpu);
      if (found != busiest.end() &&
          (rival == nullptr || rival->second.run < found->second->second.run))
        rival = found->second;
    }
    if (rival == nullptr || IsHandicapped(one)) continue;
    one.usual_is = "that of its busy neighbour /" + rival->first;
    one.usual = weights[rival->first];
    one.usual_per_vcpu = one.usual * group.vcpu_part;
  }
}

void Compare(const Survey& survey, WeightMode mode, const std::string& parent,
             SiblingGroups& siblings) {
  const SystemFiles& files = survey.files;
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
    Handicap& one = group.handicap;
    one.weight = *weight;
    group.cpus = ListCpus(group.allowed);
    group.vcpu_part = TimesCounted(mode, survey, cgroup, one.vcpus,
                                   static_cast<double>(group.cpus.size())) /
                      one.vcpus;
    one.per_vcpu = weight->value * group.vcpu_part;
    one.counted_per_thread =
        mode != WeightMode::kSmp && mode != WeightMode::kMax;
    if (!alone) continue;
    CompareWithServices(files, parent, cgroup, one);
    one.usual_per_vcpu = one.usual * group.vcpu_part;
    group.usual_divided = one.usual / one.vcpus;
  }
  if (!alone) {
    SetUsual(
        siblings, [](const Handicap& one) { return one.weight.value; },
        [](WeighedGroup& group) -> double& { return group.handicap.usual; });
    SetUsual(
        siblings, [](const Handicap& one) { return one.per_vcpu; },
        [](WeighedGroup& group) -> double& {
          return group.handicap.usual_per_vcpu;
        });
    if (mode != WeightMode::kSmp) {
      SetUsual(
          siblings,
          [](const Handicap& one) { return one.weight.value / one.vcpus; },
          [](WeighedGroup& group) -> double& { return group.usual_divided; });
    }
  }
  for (auto& [cgroup, group] : siblings) {
    Handicap& one = group.handicap;
    // Weights in proportion to vCPU counts are too common to warn of early.
    one.glaring = 4 * one.weight.value <= one.usual &&
                  2 * one.per_vcpu <= one.usual_per_vcpu &&
                  IsHandicapped(one) &&
                  (mode == WeightMode::kSmp ||
                   2 * one.weight.value / one.vcpus <= group.usual_divided);
  }
  CompareWithBusyVms(siblings);
}

bool HasLowPriority(const SurveyedVm& vm) {
  return std::ranges::any_of(vm.usage.vcpus, [](const auto& vcpu) {
    return vcpu.second.stat->nice > 0 || vcpu.second.stat->policy == SCHED_IDLE;
  });
}

}  // namespace

std::vector<Handicap> FindHandicaps(const Survey& survey) {
  std::vector<Handicap> handicaps;
  const WeightMode mode = ReadWeightMode(survey.files);
  std::map<std::string, ServiceGroups> services = ServicesByParent(survey);
  for (auto& [parent, siblings] : GroupByParent(survey)) {
    Compare(survey, mode, parent, siblings);
    CompareWithBusyServices(survey.files, services[parent], siblings);
    for (auto& [cgroup, group] : siblings) {
      if (IsHandicapped(group.handicap))
        handicaps.push_back(std::move(group.handicap));
    }
  }
  for (const SurveyedVm& vm : survey.vms) {
    if (HasLowPriority(vm)) handicaps.push_back({.vms = {&vm}});
  }
  return handicaps;
}

}  // namespace pvslice::host
