// SPDX-License-Identifier: GPL-2.0-or-later
// vCPUs pinned to the threads of one core, unknown to their guests.
#include <set>

#include "absl/strings/str_cat.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

struct Core {
  Vms vms;
  CpuMask used;
};

}  // namespace

void CheckSmt(const Survey& survey, Findings& findings) {
  std::map<int, std::string> threads_of;
  std::map<std::string, Core> by_threads;
  for (const SurveyedVm& vm : survey.vms) {
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      if (vcpu.pinned_to < 0) continue;
      std::string& threads = threads_of[vcpu.pinned_to];
      if (threads.empty()) {
        threads = survey.files.Line(
            absl::StrCat("sys/devices/system/cpu/cpu", vcpu.pinned_to,
                         "/topology/thread_siblings_list"));
      }
      if (threads.empty()) continue;
      AddOnce(by_threads[threads].vms, vm);
      by_threads[threads].used.set(vcpu.pinned_to);
    }
  }
  std::set<const SurveyedVm*> unaware;
  std::vector<std::string> cores;
  for (const auto& [threads, core] : by_threads) {
    // Of another VMM's guest we cannot tell.
    const std::optional<QemuSettings>& qemu = core.vms[0]->process.qemu;
    const bool may_know = !qemu || qemu->smt || !qemu->unread_file.empty();
    if (core.used.count() < 2 || (core.vms.size() == 1 && may_know)) continue;
    unaware.insert(core.vms.begin(), core.vms.end());
    cores.push_back(FormatCpuMask(core.used));
  }
  if (unaware.empty()) return;
  const Vms vms(unaware.begin(), unaware.end());
  findings.push_back(
      {"smt-siblings", Severity::kAdvice, vms,
       absl::StrCat("vCPUs are pinned to SMT siblings (CPUs ",
                    JoinFirst(cores, 6, "; "),
                    "), so they share a core that the guest takes to be two."),
       absl::StrCat("Pin them to separate cores", HowTo(Change::kPinning, vms),
                    ", or give one VM the whole core and a topology with two "
                    "threads.")});
}

}  // namespace pvslice::host
