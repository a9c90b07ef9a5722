// SPDX-License-Identifier: GPL-2.0-or-later
// Guests that run without the hardware's help, in whole or in part.
#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

bool ParameterIsOff(const Survey& survey, const char* path) {
  return survey.files.Switch(absl::StrCat("sys/module/", path)) == false;
}

// KVM turns such a parameter off by itself when the CPU lacks the flag.
std::string GetFeature(const Survey& survey, const std::string& flag) {
  if (survey.HasCpuFlag(flag)) {
    return absl::StrCat("Remove ", flag,
                        "=0 from the options of the KVM module, and reload it "
                        "with no VM running.");
  }
  return survey.HasCpuFlag("hypervisor")
             ? absl::StrCat("The hypervisor under this host does not offer ",
                            flag,
                            ". Ask the provider for it, or use bare metal.")
             : "This CPU does not have it; use another host.";
}

void ReportEmulated(const Survey& survey, Findings& findings) {
  if (survey.emulated.empty()) return;
  Vms vms;
  bool kubevirt = false;
  for (const SurveyedVm& vm : survey.emulated) {
    vms.push_back(&vm);
    kubevirt |= vm.process.identity.manager == Manager::kKubeVirt;
  }
  findings.push_back(
      {"emulated", Severity::kProblem, vms,
       "QEMU runs it without KVM, and emulates every instruction (TCG).",
       absl::StrCat(
           survey.files.Has("sys/class/misc/kvm")
               ? "If it is an x86 guest, start it with -accel kvm, as a user "
                 "who "
                 "may open /dev/kvm."
           : survey.HasCpuFlag("hypervisor")
               ? "This host has no /dev/kvm: turn on nested virtualization in "
                 "the "
                 "hypervisor under it."
               : "This host has no /dev/kvm: turn on virtualization in its "
                 "firmware, and load kvm_intel or kvm_amd.",
           kubevirt ? " Turn KubeVirt's useEmulation off, so that this fails "
                      "instead."
                    : "")});
}

}  // namespace

void CheckAcceleration(const Survey& survey, Findings& findings) {
  ReportEmulated(survey, findings);
  if (survey.vms.empty()) return;
  const bool no_npt = ParameterIsOff(survey, "kvm_amd/parameters/npt");
  if (no_npt || ParameterIsOff(survey, "kvm_intel/parameters/ept")) {
    findings.push_back(
        {"shadow-paging",
         Severity::kProblem,
         {},
         absl::StrCat(no_npt ? "NPT" : "EPT",
                      " is off, so KVM shadows each guest's page "
                      "tables, and their changes cause exits."),
         GetFeature(survey, no_npt ? "npt" : "ept")});
  }
  if (!ParameterIsOff(survey, "kvm_amd/parameters/vgif")) return;
  Vms nesting;
  bool counted = false;
  for (const SurveyedVm& vm : survey.vms) {
    const std::optional<uint64_t> runs = Find(vm.usage.kvm, "nested_run");
    counted |= runs.has_value();
    if (runs > 0U) nesting.push_back(&vm);
  }
  // Without the counter, only a host that is itself nested is worth a word.
  if (nesting.empty() && (counted || !survey.HasCpuFlag("hypervisor"))) return;
  findings.push_back({"no-vgif",
                      nesting.empty() ? Severity::kAdvice : Severity::kProblem,
                      nesting,
                      "Virtual GIF (vgif) is off, so a guest that runs VMs of "
                      "its own exits at "
                      "each CLGI and STGI around their every entry.",
                      GetFeature(survey, "vgif")});
}

}  // namespace pvslice::host
