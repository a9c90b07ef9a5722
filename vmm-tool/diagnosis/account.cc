// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/account.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace pvslice::host {
namespace {

constexpr int kMostCulprits = 3;
// Of the time, for a vCPU that wakes to be likely to find no idle CPU.
constexpr double kOftenAllBusy = 0.25;
// The scheduler looks for an idle CPU only nearby. So on a large host, stalls
// that no waking can explain count as soon as the CPUs are half busy.
constexpr double kHalfBusy = 0.5;
constexpr double kPlainStallSeconds = 1e-3;
constexpr double kPlainWaitFraction = 1.0 / 3;

// One VM's vCPUs that move among the same CPUs.
struct VcpuTeam {
  double vcpus = 0;
  double run = 0;
  std::vector<double> waits;  // What their quotas do not explain.
};
using VcpuTeams = std::map<CpuList, VcpuTeam>;

// The part of the threads on `theirs` that is on `ours`.
double Overlap(const CpuList& theirs, const CpuList& ours) {
  if (theirs.empty()) return 0;
  const bool fewer = ours.size() < theirs.size();
  const auto shared =
      std::ranges::count_if(fewer ? ours : theirs, [&](int cpu) {
        return std::ranges::binary_search(fewer ? theirs : ours, cpu);
      });
  return static_cast<double>(shared) / static_cast<double>(theirs.size());
}

// By cgroup: the part of the waits below it that its quota explains.
std::map<std::string, double> ThrottledParts(const Survey& survey) {
  std::map<std::string, double> waits;
  for (const SurveyedVm& vm : survey.vms) {
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      for (const std::string& cgroup : vcpu.thread.cgroups) {
        if (vm.usage.throttling.contains(cgroup)) waits[cgroup] += vcpu.wait;
      }
    }
  }
  std::map<std::string, double> parts;
  for (const SurveyedVm& vm : survey.vms) {
    for (const auto& [cgroup, throttling] : vm.usage.throttling) {
      if (throttling.fraction() < kThrottledFraction || waits[cgroup] <= 0)
        continue;
      const double throttled = static_cast<double>(throttling.throttled_ns) /
                               1e9 / std::max(vm.seconds, 1e-3);
      // That time is counted once for each CPU, however many vCPUs wait on it.
      parts[cgroup] =
          std::clamp(throttled / waits[cgroup], throttling.fraction(), 1.0);
    }
  }
  return parts;
}

// Adds up one VM's account, in CPUs.
class Bookkeeper {
 public:
  Bookkeeper(const SurveyedVm& vm, const Occupancy& occupancy, bool handicapped)
      : vm_(vm), occupancy_(occupancy), handicapped_(handicapped) {}

  Account Settle(const std::map<std::string, double>& throttled) {
    for (const SurveyedVcpu& vcpu : vm_.vcpus) {
      double left = vcpu.wait;
      for (const std::string& cgroup : vcpu.thread.cgroups) {
        if (!throttled.contains(cgroup)) continue;
        const double part = std::min(left, vcpu.wait * throttled.at(cgroup));
        account_.quotas[cgroup] += part;
        account_.explained.of(Cause::kQuota) += part;
        left -= part;
      }
      VcpuTeam& team = teams_[vcpu.place.cpus];
      ++team.vcpus;
      team.run += vcpu.run;
      team.waits.push_back(left);
    }
    for (const auto& [cpus, team] : teams_) {
      if (!cpus.empty()) Explain(cpus, team);
    }
    const double wait = std::max(vm_.wait(), 1e-12);
    account_.unexplained = 1;
    for (double& part : account_.explained)
      account_.unexplained -= part /= wait;
    account_.unexplained = std::max(0.0, account_.unexplained);
    for (auto& [cgroup, part] : account_.quotas) part /= wait;
    account_.held_up_when_woken =
        vm_.waits_when_woken() &&
        (wait_on_busy_cpus_ / wait + account_.explained.of(Cause::kQuota) >=
         kHeldUpPart);
    NameCulprits();
    return std::move(account_);
  }

 private:
  // What ran on `cpus` that a vCPU of `team` can have waited for.
  ByCause Rivals(const CpuList& cpus, const VcpuTeam& team) const {
    ByCause rivals;
    for (const int cpu : cpus) {
      for (size_t i = 0; i < kCauses; ++i)
        rivals[i] += occupancy_.cpus[cpu].run[i];
    }
    double own_vcpus = 0;
    double own_run = 0;
    for (const auto& [theirs, other] : teams_) {
      const double here = Overlap(theirs, cpus);
      own_vcpus += here * other.vcpus;
      own_run += here * other.run;
    }
    for (const BusyThread* thread : occupancy_.own_threads.at(&vm_))
      rivals.of(Cause::kOwnThreads) +=
          thread->run * Overlap(thread->cpus, cpus);
    rivals.of(Cause::kOtherVms) =
        std::max(0.0, rivals.of(Cause::kOtherVms) - own_run -
                          rivals.of(Cause::kOwnThreads));
    // Siblings that have a CPU each do not wait for each other.
    if (own_vcpus > 1.01 * static_cast<double>(cpus.size()))
      rivals.of(Cause::kOwnVcpus) = own_run - team.run / team.vcpus;
    return rivals;
  }

  void Explain(const CpuList& cpus, const VcpuTeam& team) {
    const ByCause rivals = Rivals(cpus, team);
    const double rival_run = rivals.total();
    if (rival_run < 1e-6) return;
    const auto count = static_cast<double>(cpus.size());
    double busy = 0;
    double wanted = 0;
    for (const int number : cpus) {
      const CpuOccupancy& cpu = occupancy_.cpus[number];
      const double run = cpu.run.total();
      busy += run / count;
      wanted += (run - cpu.vcpu_run + cpu.vcpu_demand) / count;
    }
    // A vCPU waits only while all its CPUs are busy. This is Sakasegawa's
    // estimate of how often that is.
    const double all_busy = std::pow(busy, std::sqrt(2 * (count + 1)) - 1);
    const double most = wanted > kOverfull ? 1 : std::min(all_busy, rival_run);
    double explained = 0;
    for (const double wait : team.waits) explained += std::min(wait, most);
    const bool plain = vm_.mean_stall >= kPlainStallSeconds &&
                       wait_fraction_ >= kPlainWaitFraction;
    if (all_busy >= kOftenAllBusy || (plain && busy >= kHalfBusy))
      wait_on_busy_cpus_ += explained;
    for (const int cpu : cpus) {
      for (const auto& [occupant, run] : occupancy_.cpus[cpu].heaviest)
        blame_[occupant] += explained * run / rival_run;
    }
    for (const BusyThread* thread : occupancy_.own_threads.at(&vm_))
      own_blame_[thread->thread] += thread->run * Overlap(thread->cpus, cpus);

    // At equal weights it would wait for this part of its runnable time.
    const double fair = std::max(0.0, 1 - 1 / wanted);
    const double beyond = explained - fair * (team.run + explained);
    const double by_weight = handicapped_ && wanted > kOverfull && beyond > 0
                                 ? beyond / explained
                                 : 0;
    for (size_t i = 0; i < kCauses; ++i) {
      const double part = explained * rivals[i] / rival_run;
      const auto cause = static_cast<Cause>(i);
      const double weighed =
          cause == Cause::kOtherVms || cause == Cause::kServices ? by_weight
                                                                 : 0;
      account_.explained[i] += part * (1 - weighed);
      account_.explained.of(Cause::kWeight) += part * weighed;
    }
  }

  void NameCulprits() {
    std::multimap<double, Occupant, std::greater<>> all;
    for (const auto& [index, blame] : blame_) {
      if (occupancy_.occupants[index].vm != &vm_)
        all.emplace(blame, occupancy_.occupants[index]);
    }
    for (const auto& [name, blame] : own_blame_)
      all.emplace(blame, Occupant{Cause::kOwnThreads, name});
    for (const Occupant& culprit : Culprits(all))
      account_.culprits[culprit.cause].push_back(culprit);
  }

  const SurveyedVm& vm_;
  const Occupancy& occupancy_;
  bool handicapped_;
  double wait_fraction_ = vm_.wait_fraction();
  VcpuTeams teams_;
  Account account_;
  double wait_on_busy_cpus_ = 0;
  std::map<size_t, double> blame_;
  std::map<std::string, double> own_blame_;
};

}  // namespace

std::vector<Occupant> Culprits(
    const std::multimap<double, Occupant, std::greater<>>& ranked) {
  std::vector<Occupant> culprits;
  ByCause heaviest;
  ByCause named;
  for (const auto& [blame, occupant] : ranked) {
    double& first = heaviest.of(occupant.cause);
    first = std::max(first, blame);
    if (blame > first / 10 && ++named.of(occupant.cause) <= kMostCulprits)
      culprits.push_back(occupant);
  }
  return culprits;
}

std::vector<Cause> Account::Ranked() const {
  std::vector<Cause> causes;
  for (size_t i = 0; i < kCauses; ++i) {
    if (explained[i] >= 0.02) causes.push_back(static_cast<Cause>(i));
  }
  std::ranges::stable_sort(causes, std::greater<>(),
                           [&](Cause cause) { return explained.of(cause); });
  return causes;
}

std::vector<std::string> Account::Names(Cause cause) const {
  std::vector<std::string> names;
  if (cause == Cause::kQuota) {
    for (const auto& [cgroup, part] : quotas) names.push_back("/" + cgroup);
  } else if (culprits.contains(cause)) {
    for (const Occupant& one : culprits.at(cause)) names.push_back(one.name);
  }
  return names;
}

Accounts::Accounts(const Survey& of)
    : survey(of), occupancy(of), rival_names(of), handicaps(FindHandicaps(of)) {
  std::set<const SurveyedVm*> handicapped;
  for (const Handicap& handicap : handicaps)
    handicapped.insert(handicap.vms.begin(), handicap.vms.end());
  const std::map<std::string, double> throttled = ThrottledParts(survey);
  for (const SurveyedVm& vm : survey.vms) {
    if (!vm.waits && !vm.waits_when_woken()) continue;
    Account account =
        Bookkeeper(vm, occupancy, handicapped.contains(&vm)).Settle(throttled);
    ApplyTrace(vm, rival_names, account);
    if (vm.waits || account.held_up_when_woken)
      waiting[&vm] = std::move(account);
  }
}

double Accounts::Part(const SurveyedVm* vm, Cause cause) const {
  const auto found = waiting.find(vm);
  return found == waiting.end() ? 0 : found->second.explained.of(cause);
}

CauseNames NamesOf(Cause cause) {
  constexpr std::array<CauseNames, kCauses> kNames = {{
      {"other_vms", "other VMs"},
      {"own_vcpus", "its other vCPUs"},
      {"own_threads", "its VMM's other threads"},
      {"host_services", "host services"},
      {"real_time", "real-time tasks"},
      {"interrupts", "interrupts"},
      {"hypervisor", "the hypervisor under this host"},
      {"unseen", "processes that ended or are hidden"},
      {"weight", "its low weight"},
      {"quota", "a quota"},
  }};
  return kNames[static_cast<size_t>(cause)];
}

}  // namespace pvslice::host
