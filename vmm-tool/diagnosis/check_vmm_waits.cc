// SPDX-License-Identifier: GPL-2.0-or-later
// A VM's main, I/O or vhost thread waits for a CPU, and with it the guest's
// devices, though its vCPUs may not.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kStarvedThreadCpus = 0.1;
constexpr double kStarvedThreadFraction = 0.25;  // Of its runnable time.

// Whether another finding has the cause: a quota that the survey watched, or
// whatever keeps vCPUs waiting on the same CPUs.
bool SharesItsVcpusWait(const SurveyedVm& vm, const BusyThread& thread) {
  for (const std::string& cgroup : thread.cgroups) {
    const auto found = vm.usage.throttling.find(cgroup);
    if (found != vm.usage.throttling.end() &&
        found->second.fraction() >= kThrottledFraction)
      return true;
  }
  return vm.waits && std::ranges::all_of(
                         thread.cpus, [&](int cpu) { return vm.allowed[cpu]; });
}

// libvirt can put one on each I/O thread, where the survey does not look.
std::optional<CpuSetting> QuotaOfItsOwn(const Survey& survey,
                                        const SurveyedVm& vm,
                                        const BusyThread& thread) {
  if (thread.cgroups.empty() || vm.process.quotas.contains(thread.cgroups[0]))
    return std::nullopt;
  const auto quota = ReadQuota(survey.files, thread.cgroups[0]);
  return quota && thread.run + thread.wait > quota->value ? quota
                                                          : std::nullopt;
}

std::string RivalsOf(const Occupancy& occupancy, const SurveyedVm& vm,
                     const BusyThread& thread) {
  std::map<size_t, double> runs;
  for (const int cpu : thread.cpus) {
    for (const auto& [occupant, run] : occupancy.cpus[cpu].heaviest)
      runs[occupant] += run;
  }
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [index, run] : runs) {
    const Occupant& occupant = occupancy.occupants[index];
    const bool own = occupant.vm == &vm;
    ranked.emplace(own ? run - thread.run : run,
                   own ? "its VM's other threads" : occupant.name);
  }
  std::vector<std::string> names;
  for (const auto& [run, name] : ranked) {
    if (run > 0.05 && run > ranked.begin()->first / 10) names.push_back(name);
  }
  return names.empty() ? ""
                       : " It shares them with " + JoinFirst(names, 3) + ".";
}

// Empty unless the trace shows that mostly others than the VM itself held up
// its emulator and I/O threads.
std::string TracedRivalsOf(const Accounts& accounts, const SurveyedVm& vm) {
  if (!vm.traced) return "";
  const Rivals& rivals = vm.traced->of_other_threads;
  uint64_t outside = 0;
  for (const auto& [rival, ns] : rivals.named) outside += ns;
  if (outside <=
      rivals.by_kind[kRivalOwnVcpu] + rivals.by_kind[kRivalOwnThread])
    return "";
  std::vector<std::string> names;
  for (const Occupant& culprit : accounts.rival_names.Heaviest(rivals))
    names.push_back(culprit.name);
  return " Most often " + JoinFirst(names, 3) + " had the CPU.";
}

}  // namespace

void CheckVmmWaits(const Accounts& accounts, Findings& findings) {
  for (const auto& [vm, threads] : accounts.occupancy.own_threads) {
    const BusyThread* worst = nullptr;
    for (const BusyThread* thread : threads) {
      if (thread->wait >= kStarvedThreadCpus &&
          thread->wait >=
              kStarvedThreadFraction * (thread->run + thread->wait) &&
          (worst == nullptr || thread->wait > worst->wait) &&
          !SharesItsVcpusWait(*vm, *thread))
        worst = thread;
    }
    if (worst == nullptr) continue;
    CpuMask cpus;
    for (const int cpu : worst->cpus) cpus.set(cpu);
    const auto quota = QuotaOfItsOwn(accounts.survey, *vm, *worst);
    const Vms vms = {vm};
    std::string rivals = TracedRivalsOf(accounts, *vm);
    if (rivals.empty()) rivals = RivalsOf(accounts.occupancy, *vm, *worst);
    findings.push_back(
        {"vmm-thread-waits", Severity::kProblem, vms,
         absl::StrFormat(
             "Its emulator or I/O thread \"%s\" waits for %.0f%% of the time "
             "that it wants CPUs %s, which holds up the guest's disks and "
             "network.%s",
             worst->thread, 100 * worst->wait / (worst->run + worst->wait),
             FormatCpuMask(cpus),
             quota ? absl::StrFormat(" /%s gives it a quota of %.3g CPUs.",
                                     quota->file, quota->value)
                   : rivals),
         quota ? absl::StrCat("Raise or remove the quota",
                              HowTo(Change::kQuota, vms), ".")
               : absl::StrCat("Give that thread CPUs that are less busy",
                              HowTo(Change::kVmmThreads, vms), ".")});
    if (quota) ExcuseIntendedLimit(findings.back());
  }
}

}  // namespace pvslice::host
