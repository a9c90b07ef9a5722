// SPDX-License-Identifier: GPL-2.0-or-later
// Idle vCPUs that poll: while others wait for a CPU, or for most of their time.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kPollingFraction = 0.1;
constexpr uint64_t kDefaultPollNs = 200000;

double PolledSeconds(const SurveyedVm& vm) {
  return static_cast<double>(
             Find(vm.usage.kvm, "halt_poll_success_ns").value_or(0) +
             Find(vm.usage.kvm, "halt_poll_fail_ns").value_or(0)) /
         1e9;
}

}  // namespace

void CheckHaltPolling(const Survey& survey, Findings& findings) {
  const uint64_t limit_ns =
      survey.files.Number("sys/module/kvm/parameters/halt_poll_ns").value_or(0);
  const CpuMask contended = AllowedTo(WaitingVms(survey));
  bool measured = false;
  Vms in_the_way;
  Vms wasteful;
  for (const SurveyedVm& vm : survey.vms) {
    measured = measured || !vm.usage.kvm.empty();
    const double polled = PolledSeconds(vm);
    const double ran = vm.usage.run_seconds();
    // Most of what an idle VM does is to poll, and it adds up to nothing.
    if (ran <= 0 || polled < kPollingFraction * ran ||
        polled < 0.01 * vm.seconds)
      continue;
    if ((vm.allowed & contended).any()) {
      in_the_way.push_back(&vm);
    } else if (!vm.dedicated && polled >= ran / 2 && polled >= vm.seconds / 4) {
      wasteful.push_back(&vm);
    }
  }
  constexpr const char* kPollLess =
      "Lower /sys/module/kvm/parameters/halt_poll_ns; 0 turns polling off.";
  const auto report = [&](const Vms& vms, Severity severity, const char* end) {
    double polling = 0;
    double running = 0;
    for (const SurveyedVm* vm : vms) {
      polling += PolledSeconds(*vm);
      running += vm->usage.run_seconds();
    }
    if (vms.empty()) return;
    findings.push_back(
        {"halt-polling", severity, vms,
         absl::StrFormat("Halt polling (halt_poll_ns=%d) took %.0f%% of their "
                         "CPU time, %s.",
                         limit_ns, 100 * std::min(1.0, polling / running), end),
         kPollLess});
  };
  report(in_the_way, Severity::kProblem, "on CPUs that vCPUs wait for");
  report(wasteful, Severity::kAdvice, "so they look busy while they are idle");
  if (!measured && contended.any() && limit_ns > kDefaultPollNs) {
    findings.push_back(
        {"halt-polling",
         Severity::kAdvice,
         {},
         absl::StrFormat(
             "halt_poll_ns is %d, above the default of %d, and vCPUs "
             "wait for CPUs. As root, check can measure what halt "
             "polling costs.",
             limit_ns, kDefaultPollNs),
         kPollLess});
  }
}

}  // namespace pvslice::host
