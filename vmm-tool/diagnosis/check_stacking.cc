// SPDX-License-Identifier: GPL-2.0-or-later
// Several vCPUs on one CPU that they cannot leave: by pinning, or because the
// CPU is isolated.
#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

struct Stack {
  Vms vms;
  std::vector<std::string> vcpus;
  double demand = 0;
  bool stranded = false;
};

// One for the whole host, since one cause has usually stacked them all.
struct Stacks {
  Vms vms;
  std::string text;
};

Stacks FindStacks(const Survey& survey, bool stranded) {
  std::map<int, Stack> by_cpu;
  for (const SurveyedVm& vm : survey.vms) {
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      if (vcpu.pinned_to < 0 && !vcpu.place.stranded) continue;
      Stack& stack = by_cpu[vcpu.place.cpus[0]];
      AddOnce(stack.vms, vm);
      stack.vcpus.push_back(
          absl::StrCat(vm.process.name, " vCPU ", vcpu.thread.name));
      stack.demand += vcpu.demand;
      stack.stranded |= vcpu.place.stranded;
    }
  }
  std::set<const SurveyedVm*> vms;
  std::vector<std::string> lines;
  for (const auto& [cpu, stack] : by_cpu) {
    // Siblings wait on each other's locks, so stacking them is never right.
    // Different VMs may share a CPU for as long as they fit.
    const bool siblings = stack.vcpus.size() > stack.vms.size();
    const bool overfull = stack.demand > kOverfull &&
                          SeverityFor(stack.vms) == Severity::kProblem;
    if (stack.stranded != stranded || (!siblings && !overfull)) continue;
    vms.insert(stack.vms.begin(), stack.vms.end());
    lines.push_back(
        absl::StrCat("CPU ", cpu, " has ", JoinFirst(stack.vcpus, 6)));
  }
  return {{vms.begin(), vms.end()}, JoinFirst(lines, 6, "; ")};
}

double ExplainedByStacks(const Accounts& accounts, const Vms& vms) {
  return ExplainedBy(accounts, vms, {Cause::kOtherVms, Cause::kOwnVcpus});
}

}  // namespace

void CheckStacking(const Accounts& accounts, Findings& findings) {
  const auto [vms, text] = FindStacks(accounts.survey, false);
  if (vms.empty()) return;
  findings.push_back(
      {"stacked-pinning", SeverityFor(vms), vms,
       absl::StrCat("Several vCPUs are pinned to one CPU: ", text, "."),
       absl::StrCat("Pin each busy vCPU to a CPU of its own, or unpin them",
                    HowTo(Change::kPinning, vms), "."),
       ExplainedByStacks(accounts, vms)});
}

void CheckIsolation(const Accounts& accounts, Findings& findings) {
  const auto [vms, text] = FindStacks(accounts.survey, true);
  if (vms.empty()) return;
  findings.push_back(
      {"isolated-cpus", SeverityFor(vms), vms,
       absl::StrFormat("CPUs %s are isolated, so the scheduler never moves a "
                       "thread among them, whatever it is allowed: %s.",
                       FormatCpuMask(accounts.survey.topology.isolated), text),
       absl::StrCat("Pin each vCPU to one isolated CPU of its own",
                    HowTo(Change::kPinning, vms),
                    ", or take these CPUs out of isolcpus or their isolated "
                    "cpuset partition."),
       ExplainedByStacks(accounts, vms)});
}

}  // namespace pvslice::host
