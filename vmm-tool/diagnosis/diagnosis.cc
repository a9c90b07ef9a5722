// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/diagnosis.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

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
  // docs/performance.md has the figures behind both.
  std::string text = "If these VMs must share their CPUs:";
  if (!std::ranges::all_of(vms, saturated)) {
    text +=
        "\n  For those that are often idle, try `pvslice tune`. On our "
        "emulated host, shorter slices cut the p99 of Redis and of RabbitMQ to "
        "a third or less, and the patches cut it further.";
  }
  if (std::ranges::any_of(vms, saturated)) {
    text +=
        "\n  Nothing gives one that is always busy more than its share. If its "
        "vCPUs contend for kernel locks or wait for each other, let `pvslice "
        "run` search for the best settings, and compare those with the "
        "patches.";
  }
  return text;
}

}  // namespace pvslice::host
