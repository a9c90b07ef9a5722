// SPDX-License-Identifier: GPL-2.0-or-later
// vCPUs that sleep because the host is short of memory.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// Each is a read from disk. Memory that lies in swap untouched costs nothing.
constexpr double kSwapInsPerSecond = 20;
constexpr uint64_t kSwappedKib = 64 << 10;
constexpr double kMemoryStallFraction = 0.1;

double MajorFaultsPerSecond(const SurveyedVm& vm) {
  double faults = 0;
  for (const auto& [tid, vcpu] : vm.usage.vcpus)
    faults += static_cast<double>(vcpu.stat->major_faults);
  return vm.seconds > 0 ? faults / vm.seconds : 0;
}

Finding Swapped(const Vms& vms, double per_second) {
  double kib = 0;
  for (const SurveyedVm* vm : vms) kib += static_cast<double>(vm->swapped_kib);
  return {
      "swapped-out", Severity::kProblem, vms,
      absl::StrFormat("%.0f MiB of guest memory are in the host's swap, which "
                      "is read %.0f times a second. A vCPU sleeps until its "
                      "page is back, however many CPUs are idle.",
                      kib / 1024, per_second),
      absl::StrCat("Memory is short, not CPUs. Add RAM, shrink or move a VM, "
                   "or keep this memory out of swap",
                   HowTo(Change::kMemory, vms), ".")};
}

}  // namespace

void CheckMemory(const Survey& survey, Findings& findings) {
  Vms faulting;
  Vms swapped;
  double faults = 0;
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.swapped_kib >= kSwappedKib) swapped.push_back(&vm);
    if (vm.swapped_kib == 0 || MajorFaultsPerSecond(vm) < kSwapInsPerSecond)
      continue;
    faulting.push_back(&vm);
    faults += MajorFaultsPerSecond(vm);
  }
  const double swap_ins = survey.PerSecond("pswpin").value_or(0);
  const double stalled =
      survey.PerSecond("memory_stall_usec").value_or(0) / 1e6;
  if (!faulting.empty()) {
    findings.push_back(Swapped(faulting, faults));
  } else if (!swapped.empty() && swap_ins >= 10 * kSwapInsPerSecond) {
    // With asynchronous page faults, a kernel worker reads the pages.
    findings.push_back(Swapped(swapped, swap_ins));
  } else if (!survey.vms.empty() && stalled >= kMemoryStallFraction) {
    findings.push_back(
        {"memory-pressure",
         Severity::kProblem,
         {},
         absl::StrFormat(
             "Tasks on this host stall for memory %.0f%% of the time, "
             "in reclaim or in reading pages back.",
             100 * stalled),
         "Each cgroup's memory.pressure shows which. Raise its memory limit, "
         "add "
         "RAM, or move a VM."});
  }
}

}  // namespace pvslice::host
