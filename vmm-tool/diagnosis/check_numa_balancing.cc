// SPDX-License-Identifier: GPL-2.0-or-later
// Automatic NUMA balancing that keeps unmapping memory.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kFaultsPerSecond = 1000;

}  // namespace

void CheckNumaBalancing(const Survey& survey, Findings& findings) {
  const uint64_t mode =
      survey.files.Number("proc/sys/kernel/numa_balancing").value_or(0);
  const double faults = survey.PerSecond("numa_hint_faults").value_or(0);
  if (survey.vms.empty() || mode == 0 || faults < kFaultsPerSecond) return;
  findings.push_back(
      {"numa-balancing",
       Severity::kProblem,
       {},
       absl::StrFormat("NUMA balancing (kernel.numa_balancing=%d) causes %.0f "
                       "page faults a second on this host. "
                       "Each one in guest memory stalls a vCPU.",
                       mode, faults),
       "Bind each VM's memory and vCPUs to a node (libvirt: <numatune>), or "
       "set kernel.numa_balancing=0."});
}

}  // namespace pvslice::host
