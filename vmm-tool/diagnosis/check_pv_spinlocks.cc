// SPDX-License-Identifier: GPL-2.0-or-later
// A guest that is not offered paravirtual spinlocks.
#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {

void CheckPvSpinlocks(const Survey& survey, Findings& findings) {
  for (const SurveyedVm& vm : survey.vms) {
    if (!vm.process.qemu || vm.vcpus.size() < 2 || !vm.may_be_preempted())
      continue;
    const QemuSettings& qemu = *vm.process.qemu;
    if (qemu.LooksLikeWindows()) continue;
    const auto report = [&](const std::string& cause, const char* fix) {
      findings.push_back(
          {"pv-spinlocks-off",
           SeverityFor({&vm}),
           {&vm},
           absl::StrCat("PV spinlocks are off (", cause,
                        "), so waiters spin where they could halt."),
           absl::StrCat(fix, HowTo(Change::kCpuFlag, Vms{&vm}), ".")});
    };
    constexpr const char* kTurnOn =
        "Add kvm-pv-unhalt=on to -cpu, or <pvspinlock state='on'/> to "
        "<features>";
    const std::optional<bool> unhalt = qemu.CpuFlag("kvm-pv-unhalt");
    const bool model_has_it =
        qemu.cpu_model == "host" || qemu.cpu_model == "max";
    // Defaults and dedicated-CPU tuning are worth a word only once the VM
    // waits.
    if (unhalt == false) {
      report("kvm-pv-unhalt=off", kTurnOn);
    } else if (qemu.CpuFlag("kvm") == false) {
      report("kvm=off hides KVM",
             "Remove kvm=off from -cpu, or <hidden> from <kvm>");
    } else if (vm.waits && qemu.CpuFlag("kvm-hint-dedicated") == true) {
      report("kvm-hint-dedicated=on",
             "Give the VM CPUs of its own, or remove the hint or "
             "<hint-dedicated>");
    } else if (vm.waits && !unhalt.has_value() && !model_has_it) {
      report(absl::StrCat("the CPU model ", qemu.cpu_model, " leaves them out"),
             kTurnOn);
    }
  }
}

}  // namespace pvslice::host
