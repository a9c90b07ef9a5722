// SPDX-License-Identifier: GPL-2.0-or-later
// PAUSE-loop exits turned off, for the host or for one VM.
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// KVM zeroes the parameters itself when the CPU lacks the feature.
bool CpuLacksPauseExits(const Survey& survey) {
  if (survey.HasCpuFlag("svm")) {
    return !survey.HasCpuFlag("pausefilter") ||
           !survey.HasCpuFlag("pfthreshold");
  }
  // Kernels before 5.6 list no VMX flags; every CPU with them has this one.
  return survey.HasCpuFlag("tsc_offset") && !survey.HasCpuFlag("ple");
}

std::string Fix(const Survey& survey, const std::string& parameter) {
  if (!CpuLacksPauseExits(survey)) {
    return absl::StrCat("Remove ", parameter,
                        "=0 from the kernel command line or /etc/modprobe.d, "
                        "and reload the module with no VM running.");
  }
  return absl::StrCat(
      survey.HasCpuFlag("hypervisor")
          ? "This host is nested, and its hypervisor does not offer them"
          : "This CPU does not have them",
      ". Keep PV spinlocks on in the guests, and avoid overcommitting CPUs "
      "here.");
}

}  // namespace

std::string ParameterDisablingPauseExits(const SystemFiles& files) {
  for (const char* parameter :
       {"kvm_intel.ple_gap", "kvm_amd.pause_filter_count",
        "kvm_amd.pause_filter_thresh"}) {
    if (files.Number("sys/module/" +
                     absl::StrReplaceAll(parameter, {{".", "/parameters/"}})) ==
        0) {
      return parameter;
    }
  }
  return "";
}

void CheckPauseExits(const Survey& survey, Findings& findings) {
  if (AllVmsHaveTheirOwnCpus(survey)) return;
  const std::string parameter = ParameterDisablingPauseExits(survey.files);
  if (!parameter.empty()) {
    findings.push_back({"pause-exits-off",
                        SeverityFor(WaitingVms(survey)),
                        {},
                        absl::StrCat("PAUSE exits are off (", parameter,
                                     "=0), so a vCPU can spin away its time "
                                     "slice on a preempted sibling."),
                        Fix(survey, parameter)});
    return;
  }
  // On dedicated CPUs this option is right.
  for (const SurveyedVm* vm : WaitingVms(survey)) {
    if (!vm->process.qemu || !vm->process.qemu->cpu_pm) continue;
    findings.push_back({"pause-exits-off",
                        Severity::kProblem,
                        {vm},
                        "PAUSE and HLT exits are off for this VM (-overcommit "
                        "cpu-pm=on), though it shares its CPUs.",
                        "Remove cpu-pm=on, or give it CPUs of its own."});
  }
}

}  // namespace pvslice::host
