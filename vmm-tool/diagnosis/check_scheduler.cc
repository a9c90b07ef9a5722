// SPDX-License-Identifier: GPL-2.0-or-later
// The VMs have lost our mechanisms: to another scheduler, or with our own.
#include "absl/strings/str_cat.h"
#include "control/bpf_scheduler.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

void CheckEjection(const Survey& survey, Findings& findings) {
  const std::optional<std::string> why = WhySchedulerWasEjected(survey.files);
  if (!why) return;
  findings.push_back(
      {"scheduler-ejected",
       Severity::kProblem,
       {},
       absl::StrCat("pvslice's sched_ext scheduler was ejected or has stepped "
                    "aside, so the "
                    "VMs run without its mechanisms.",
                    why->empty() ? "" : " The reason was \"" + *why + "\"."),
       "Read what the kernel logged (journalctl -k -g sched_ext), and then "
       "start the scheduler again (systemctl start pvslice-scheduler)."});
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
  if (!files.Has(kEjectedFile)) return std::nullopt;
  return files.Line(kEjectedFile);
}

void CheckScheduler(const Survey& survey, Findings& findings) {
  CheckEjection(survey, findings);
  CheckDisplacement(survey, findings);
}

}  // namespace pvslice::host
