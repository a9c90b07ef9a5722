// SPDX-License-Identifier: GPL-2.0-or-later
// Other VMs had the CPUs.
#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// Of the VM that waits for the largest part of its time.
std::string WhoHadTheCpu(const Accounts& accounts, const Vms& vms) {
  const std::vector<std::string> names =
      accounts.waiting.at(std::ranges::max(vms, {}, &SurveyedVm::wait_fraction))
          .Names(Cause::kOtherVms);
  return names.empty() ? ""
                       : " Most often " + JoinFirst(names, 3) + " had the CPU.";
}

// Those to which a cpuset could be widened.
CpuMask UnreservedCpus(const Survey& survey) {
  CpuMask cpus = survey.topology.online & ~survey.topology.isolated;
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.dedicated) cpus &= ~vm.allowed;
  }
  return cpus;
}

Finding Crowded(const Accounts& accounts, const Vms& vms, const CpuMask& cpus,
                const CpuMask& elsewhere, double demand) {
  double worst = 0;
  for (const SurveyedVm* vm : vms) worst = std::max(worst, vm->wait_fraction());
  return {
      "crowded-cpuset", Severity::kProblem, vms,
      absl::StrFormat("The cpuset %s is crowded: %.1f runnable vCPUs share "
                      "%d CPUs, and wait for up to %.0f%% of the time.%s",
                      FormatCpuMask(cpus), demand, cpus.count(), 100 * worst,
                      WhoHadTheCpu(accounts, vms)),
      elsewhere.any()
          ? absl::StrFormat("Widen the cpuset, since the host also has CPUs "
                            "%s%s, or move a VM out of it.",
                            FormatCpuMask(elsewhere),
                            HowTo(Change::kPinning, vms))
          : absl::StrCat("Move a VM to another host", HowTo(Change::kMove, vms),
                         ", or give the VMs fewer vCPUs.")};
}

Finding Shared(const Accounts& accounts, const Vms& vms, const CpuMask& cpus) {
  return {"shared-cpus", Severity::kProblem, vms,
          absl::StrFormat(
              "The VMs on CPUs %s fit on average, but are busy at the same "
              "moments.%s",
              FormatCpuMask(cpus), WhoHadTheCpu(accounts, vms)),
          absl::StrCat("Give the VMs more CPUs, or the sensitive ones CPUs of "
                       "their own",
                       HowTo(Change::kPinning, vms), ".")};
}

}  // namespace

void CheckCrowding(const Accounts& accounts, Findings& findings) {
  const std::vector<Cause> causes = {Cause::kOtherVms, Cause::kOwnVcpus};
  // Pinned VMs are judged together: CheckStacking says which CPUs they
  // overfill.
  std::map<std::string, Vms> by_cpus;
  for (const SurveyedVm* vm : VmsHeldUpBy(accounts, causes)) {
    const bool stranded = std::ranges::any_of(
        vm->vcpus, [](const SurveyedVcpu& one) { return one.place.stranded; });
    if (!vm->all_pinned() && !stranded) {
      by_cpus[FormatCpuMask(vm->allowed)].push_back(vm);
    } else if (accounts.Part(vm, Cause::kOtherVms) >= kWorthAFinding) {
      by_cpus[""].push_back(vm);
    }
  }
  std::set<const SurveyedVm*> stacked;
  for (const Finding& finding : findings) {
    if (finding.check == "stacked-pinning" || finding.check == "isolated-cpus")
      stacked.insert(finding.vms.begin(), finding.vms.end());
  }
  const CpuMask unreserved = UnreservedCpus(accounts.survey);
  for (auto& [list, vms] : by_cpus) {
    const CpuMask cpus = AllowedTo(vms);
    const double demand = accounts.occupancy.VcpuDemandOn(ListCpus(cpus));
    if (demand > kOverfull * static_cast<double>(cpus.count())) {
      findings.push_back(
          Crowded(accounts, vms, cpus, unreserved & ~cpus, demand));
    } else {
      std::erase_if(vms, [&](const SurveyedVm* vm) {
        return stacked.contains(vm) ||
               accounts.Part(vm, Cause::kOtherVms) < kWorthAFinding;
      });
      if (vms.empty()) continue;
      findings.push_back(Shared(accounts, vms, AllowedTo(vms)));
    }
    findings.back().explains = ExplainedBy(accounts, vms, causes);
  }
}

}  // namespace pvslice::host
