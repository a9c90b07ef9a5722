// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/diagnosis.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "control/bpf_scheduler.h"
#include "control/switches.h"

namespace pvslice::host {
namespace {

// A mean hides the one stall that made the operator look.
std::string StallSentence(const Survey& survey, const Vms& vms) {
  constexpr double kLongStall = 0.1;
  for (const SurveyedVm* vm : vms) {
    if (vm->frozen_vcpus == 0) continue;
    return absl::StrCat(" A runnable vCPU of ", vm->process.name,
                        " got no CPU at all in ", FormatSeconds(survey.seconds),
                        ".");
  }
  const SurveyedVm* worst =
      std::ranges::max(vms, {}, &SurveyedVm::longest_stall);
  if (worst->longest_stall.value_or(0) < kLongStall) return "";
  return absl::StrCat(" A vCPU of ", worst->process.name, " once waited ",
                      FormatSeconds(*worst->longest_stall), ".");
}

// Its wait is too small a part of a CPU to stand out in any total.
std::string WokenSentence(const Accounts& accounts, const Vms& vms) {
  for (const SurveyedVm* vm : vms) {
    const auto found = accounts.waiting.find(vm);
    if (found == accounts.waiting.end() || !found->second.held_up_when_woken)
      continue;
    return absl::StrFormat(
        " %s is mostly idle, but waits for %.0f%% of the time that it has "
        "work, %s at a time.",
        vm->process.name, 100 * vm->wait_fraction(),
        FormatSeconds(vm->mean_stall.value_or(0)));
  }
  return "";
}

}  // namespace

Findings Diagnose(const Accounts& accounts) {
  Findings findings;
  // CheckCrowding leaves out what the two before it have said.
  for (const auto check :
       {CheckStacking, CheckIsolation, CheckCrowding, CheckQuota, CheckWeight,
        CheckWidth, CheckHostLoad, CheckSteal}) {
    check(accounts, findings);
  }
  for (Finding& finding : findings) {
    if (finding.severity == Severity::kProblem)
      finding.evidence += WokenSentence(accounts, finding.vms) +
                          StallSentence(accounts.survey, finding.vms);
  }
  CheckVmmWaits(accounts, findings);
  // CheckStorage leaves out the VMs that CheckMemory has named.
  for (const auto check :
       {CheckAcceleration, CheckMemory, CheckStorage, CheckRemoteMemory,
        CheckFrequency, CheckTimers, CheckSplitLocks, CheckSmt, CheckPauseExits,
        CheckHaltPolling, CheckKsm, CheckNumaBalancing, CheckPvSpinlocks,
        CheckHypervSpinlocks, CheckScheduler}) {
    check(accounts.survey, findings);
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(finding.severity, -finding.explains);
  });
  return findings;
}

Findings Narrowed(Findings findings, const Focus& focus) {
  for (Finding& finding : findings) {
    std::stable_partition(finding.vms.begin(), finding.vms.end(),
                          [&](const SurveyedVm* vm) { return focus.Has(*vm); });
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return !finding.vms.empty() && !focus.Has(*finding.vms[0]);
  });
  return findings;
}

std::vector<Unread> WhatWasMissed(const Survey& survey) {
  std::vector<Unread> missed = WhatWasNotRead(survey);
  if (!survey.tracing.ok() && !survey.vms.empty())
    missed.push_back({"each wait for a CPU, so the causes are estimates",
                      std::string(survey.tracing.message())});
  return missed;
}

const char* SeverityName(Severity severity) {
  return severity == Severity::kProblem ? "problem" : "advice";
}

std::string Outlook(const Accounts& accounts, const Focus& focus) {
  Vms vms = VmsHeldUpBy(accounts, {Cause::kOtherVms});
  std::erase_if(vms, [&](const SurveyedVm* vm) { return !focus.Has(*vm); });
  if (vms.empty() || accounts.survey.back_end) return "";
  const auto saturated = [](const SurveyedVm* vm) {
    return vm->run() + vm->wait() > 0.8 * static_cast<double>(vm->vcpus.size());
  };
  // docs/performance.md has the figures behind these.
  const SystemFiles& files = accounts.survey.files;
  const std::optional<std::string> obstacle = WhyNoBpfScheduler(files);
  std::string text = absl::StrCat(
      "If these VMs must share their CPUs, there are three ways to shorten "
      "their "
      "waits. The figures are from our emulated host.\n  Our scheduler ",
      obstacle
          ? "cannot run here: " + *obstacle
          : "can run here, with no reboot (systemctl start pvslice-scheduler)",
      ". It kept the p99 of Redis and of RabbitMQ within about twice its value "
      "alone, and it runs a busy VM's "
      "vCPUs together.\n  Our patches do the same, and can also protect a "
      "guest's "
      "lock holders. They need a new kernel (pvslice build kernel-deb) and a "
      "reboot.\n  `pvslice tune` ",
      HostHasSwitch(kBaseSlice, files.root())
          ? "works here. It cut those p99s to a third of the stock kernel's, "
            "or less."
          : "cannot shorten the base slice here, which needs Linux 6.6, root "
            "and debugfs.");
  if (std::ranges::any_of(vms, saturated))
    text +=
        "\n  None of them gives a VM that is always busy more than its share.";
  return text;
}

}  // namespace pvslice::host
