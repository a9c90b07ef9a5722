// SPDX-License-Identifier: GPL-2.0-or-later
// The VMs have lost our mechanisms: to another scheduler, or with our own.
#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr const char* kEjectionFile = "run/pvslice/scheduler-ejected";

void CheckEjection(const Survey& survey, Findings& findings) {
  const std::optional<std::string> why = WhySchedulerWasEjected(survey.files);
  if (!why) return;
  findings.push_back(
      {"scheduler-ejected",
       Severity::kProblem,
       {},
       absl::StrCat("The kernel ejected pvslice's sched_ext scheduler, so the "
                    "VMs run without its mechanisms.",
                    why->empty() ? "" : " The reason was \"" + *why + "\"."),
       "Read what the kernel logged (journalctl -k -g sched_ext), and then "
       "start the scheduler again."});
}

void CheckDisplacement(const Survey& survey, Findings& findings) {
  if (!survey.back_end || AllVmsHaveTheirOwnCpus(survey)) return;
  const std::optional<std::string> other = survey.back_end->DisplacedBy();
  if (!other) return;
  findings.push_back(
      {"sched-ext",
       SeverityFor(WaitingVms(survey)),
       {},
       absl::StrCat("The sched_ext scheduler \"", *other,
                    "\" is loaded, which turns grants and borrowed runs off."),
       "Stop that scheduler to get them back."});
}

}  // namespace

std::optional<std::string> WhySchedulerWasEjected(const SystemFiles& files) {
  if (!files.Has(kEjectionFile)) return std::nullopt;
  return files.Line(kEjectionFile);
}

void CheckScheduler(const Survey& survey, Findings& findings) {
  CheckEjection(survey, findings);
  CheckDisplacement(survey, findings);
}

}  // namespace pvslice::host
