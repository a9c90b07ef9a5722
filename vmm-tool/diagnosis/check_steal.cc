// SPDX-License-Identifier: GPL-2.0-or-later
// A host that is itself a VM, and loses its CPUs to its own hypervisor.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {

void CheckSteal(const Accounts& accounts, Findings& findings) {
  constexpr double kStolenFraction = 0.1;
  Vms vms;
  double worst = 0;
  for (const SurveyedVm& vm : accounts.survey.vms) {
    const CpuList cpus = ListCpus(vm.allowed);
    // An idle CPU has nothing to steal, so this is of the time that was wanted.
    const double stolen = accounts.occupancy.RunOn(cpus, Cause::kHypervisor);
    double used = 0;
    for (const int cpu : cpus) {
      const auto load = accounts.survey.work.cpus.find(cpu);
      if (load != accounts.survey.work.cpus.end()) used += load->second.tasks;
    }
    if (stolen < kStolenFraction * std::max(1.0, stolen + used)) continue;
    vms.push_back(&vm);
    worst = std::max(worst, stolen / (stolen + used));
  }
  if (vms.empty()) return;
  findings.push_back(
      {"host-steal", Severity::kProblem, vms,
       absl::StrFormat("This host is itself a VM, and its hypervisor steals "
                       "%.0f%% of the time that its CPUs want to run.",
                       100 * worst),
       "Nothing on this host cures that. Run check on the hypervisor "
       "underneath, or ask the provider for dedicated CPUs.",
       ExplainedBy(accounts, vms, {Cause::kHypervisor})});
}

}  // namespace pvslice::host
