// SPDX-License-Identifier: GPL-2.0-or-later
// Guests that keep writing to pages which KSM has merged.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kCopiesPerSecond = 100;

}  // namespace

void CheckKsm(const Survey& survey, Findings& findings) {
  // Pages stay merged after the scanner has been stopped.
  const uint64_t merged =
      survey.files.Number("sys/kernel/mm/ksm/pages_sharing").value_or(0);
  const std::optional<double> copies = survey.PerSecond("cow_ksm");
  if (survey.vms.empty() || merged == 0 ||
      (copies && *copies < kCopiesPerSecond)) {
    return;
  }
  findings.push_back(
      {"ksm",
       copies ? Severity::kProblem : Severity::kAdvice,
       {},
       absl::StrFormat(
           "KSM has merged %d pages, and a write to one stalls its vCPU while "
           "the page is copied%s.",
           merged,
           copies ? absl::StrFormat(": %.0f times a second", *copies) : ""),
       "Exempt sensitive VMs (libvirt: <nosharepages/>; QEMU: -machine "
       "mem-merge=off). With enough free "
       "memory, writing 2 to /sys/kernel/mm/ksm/run unmerges everything."});
}

}  // namespace pvslice::host
