// SPDX-License-Identifier: GPL-2.0-or-later
// A vCPU that the host puts to sleep for locking across two cache lines.
#include <algorithm>

#include "diagnosis/checks.h"

namespace pvslice::host {

void CheckSplitLocks(const Survey& survey, Findings& findings) {
  Vms vms;
  for (const SurveyedVm& vm : survey.vms) {
    if (std::ranges::any_of(vm.vcpus, &SurveyedVcpu::split_locked))
      vms.push_back(&vm);
  }
  if (vms.empty()) return;
  findings.push_back(
      {"split-lock", Severity::kProblem, vms,
       "The guest takes split locks, and the host makes its vCPU sleep for 10 "
       "ms "
       "at each.",
       "Fix the program in the guest, or end the penalty with sysctl "
       "kernel.split_lock_mitigate=0 (before Linux 6.2, split_lock_detect=off "
       "at boot). The guest can then slow every CPU of the host."});
}

}  // namespace pvslice::host
