// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/checks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "control/policy_file.h"

namespace pvslice::host {
namespace {

double PartOfAll(const Accounts& accounts, const SurveyedVm* vm,
                 const std::vector<Cause>& causes) {
  double part = 0;
  for (const Cause cause : causes) part += accounts.Part(vm, cause);
  return part;
}

}  // namespace

std::optional<double> Finding::explained_part() const {
  double wait = 0;
  for (const SurveyedVm* vm : vms)
    wait += vm->waits || vm->waits_when_woken() ? vm->wait() : 0;
  if (explains <= 0 || wait <= 0) return std::nullopt;
  return std::min(1.0, explains / wait);
}

Vms VmsHeldUpBy(const Accounts& accounts, const std::vector<Cause>& causes) {
  Vms vms;
  for (const auto& [vm, account] : accounts.waiting) {
    if ((vm->wait() >= kBusyWaitCpus || account.held_up_when_woken) &&
        PartOfAll(accounts, vm, causes) >= kWorthAFinding)
      vms.push_back(vm);
  }
  return vms;
}

double ExplainedBy(const Accounts& accounts, const Vms& vms,
                   const std::vector<Cause>& causes) {
  double cpus = 0;
  for (const SurveyedVm* vm : vms)
    cpus += vm->wait() * PartOfAll(accounts, vm, causes);
  return cpus;
}

void ExcuseIntendedLimit(Finding& finding) {
  if (!std::ranges::all_of(finding.vms, &SurveyedVm::limit_intended_at)) return;
  finding.severity = Severity::kAdvice;
  finding.fix = absl::StrCat("None is needed: the rule at line ",
                             finding.vms[0]->limit_intended_at, " of /",
                             kPolicyFile, " says that this limit is intended.");
}

Severity SeverityFor(const Vms& vms) {
  for (const SurveyedVm* vm : vms) {
    if (vm->waits) return Severity::kProblem;
  }
  return Severity::kAdvice;
}

Vms WaitingVms(const Survey& survey) {
  Vms vms;
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.waits) vms.push_back(&vm);
  }
  return vms;
}

bool AllVmsHaveTheirOwnCpus(const Survey& survey) {
  return !survey.vms.empty() &&
         std::ranges::none_of(survey.vms, &SurveyedVm::may_be_preempted);
}

CpuMask AllowedTo(const Vms& vms) {
  CpuMask cpus;
  for (const SurveyedVm* vm : vms) cpus |= vm->allowed;
  return cpus;
}

std::string HowTo(Change change, const Vms& vms) {
  std::vector<const Identity*> identities;
  identities.reserve(vms.size());
  for (const SurveyedVm* vm : vms) identities.push_back(&vm->process.identity);
  return HowTo(change, identities);
}

std::string JoinFirst(const std::vector<std::string>& items, size_t most,
                      const char* separator) {
  if (items.size() <= most + 1) return absl::StrJoin(items, separator);
  return absl::StrCat(
      absl::StrJoin(items.begin(), items.begin() + static_cast<ptrdiff_t>(most),
                    separator),
      separator, "and ", items.size() - most, " more");
}

std::string FormatSeconds(double seconds) {
  if (seconds >= 100) return absl::StrFormat("%.0f s", seconds);
  if (seconds >= 0.9995) return absl::StrFormat("%.3g s", seconds);
  if (seconds >= 0.0009995) return absl::StrFormat("%.3g ms", seconds * 1e3);
  return absl::StrFormat("%.0f µs", seconds * 1e6);
}

}  // namespace pvslice::host
