// SPDX-License-Identifier: GPL-2.0-or-later
// A VM with more vCPUs than the CPUs that it may use.
#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {

void CheckWidth(const Accounts& accounts, Findings& findings) {
  for (const SurveyedVm& vm : accounts.survey.vms) {
    const size_t cpus = vm.allowed.count();
    // CheckStacking covers one that is pinned.
    if (cpus == 0 || vm.vcpus.size() <= cpus || vm.all_pinned()) continue;
    const Vms vms = {&vm};
    findings.push_back(
        {"wider-than-cpuset", SeverityFor(vms), vms,
         absl::StrCat("The VM is wider than its cpuset: ", vm.vcpus.size(),
                      " vCPUs on ", cpus, " CPUs (", FormatCpuMask(vm.allowed),
                      "), so they preempt each other."),
         absl::StrCat("Give it at most ", cpus, " vCPUs, or more CPUs",
                      HowTo(Change::kPinning, vms), "."),
         ExplainedBy(accounts, vms, {Cause::kOwnVcpus})});
  }
}

}  // namespace pvslice::host
