// SPDX-License-Identifier: GPL-2.0-or-later
// A Windows guest that never tells the host about long spins.
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

bool NotifiesOfSpins(const QemuSettings& qemu) {
  constexpr uint64_t kNeverNotify = 0xffffffff;
  const auto retries = qemu.cpu_properties.find("hv-spinlocks");
  if (retries == qemu.cpu_properties.end()) {
    return qemu.CpuFlag("hv-passthrough") == true;
  }
  return std::strtoull(retries->second.c_str(), nullptr, 0) != kNeverNotify;
}

}  // namespace

void CheckHypervSpinlocks(const Survey& survey, Findings& findings) {
  for (const SurveyedVm& vm : survey.vms) {
    const std::optional<QemuSettings>& qemu = vm.process.qemu;
    if (!qemu || vm.vcpus.size() < 2 || !vm.may_be_preempted() ||
        !qemu->LooksLikeWindows() || NotifiesOfSpins(*qemu)) {
      continue;
    }
    findings.push_back(
        {"hyperv-spinlocks-off",
         SeverityFor({&vm}),
         {&vm},
         "It is set up as a Windows guest, but without the "
         "Hyper-V spinlock enlightenment.",
         absl::StrCat("Add hv-spinlocks=0x1fff to -cpu, or <spinlocks "
                      "state='on' retries='8191'/> to <hyperv>",
                      HowTo(Change::kCpuFlag, Vms{&vm}), ".")});
  }
}

}  // namespace pvslice::host
