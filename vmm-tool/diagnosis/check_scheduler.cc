// SPDX-License-Identifier: GPL-2.0-or-later
// Another scheduler, which takes the VMs away from our mechanisms.
#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {

void CheckScheduler(const Survey& survey, Findings& findings) {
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

}  // namespace pvslice::host
