// SPDX-License-Identifier: GPL-2.0-or-later
// Something other than a vCPU had the CPUs, or nothing that we can see did.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// The absence of a cause is weak evidence, so it asks for more.
constexpr double kUnexplainedCpus = 0.25;
// Of a busy vCPU's CPUs. A handler interrupts a vCPU without making it wait.
constexpr double kInterruptLoad = 0.2;

// One finding for each heaviest culprit, however many VMs it holds up.
template <typename Describe>
void Blame(const Accounts& accounts, const char* check, Cause cause,
           Findings& findings, Describe describe) {
  std::map<std::string, Vms> by_culprit;
  for (const SurveyedVm* vm : VmsHeldUpBy(accounts, {cause})) {
    const std::vector<std::string> names = accounts.waiting.at(vm).Names(cause);
    by_culprit[names.empty() || cause == Cause::kOwnThreads ? "" : names[0]]
        .push_back(vm);
  }
  for (const auto& [culprit, vms] : by_culprit) {
    const Account& account = accounts.waiting.at(vms[0]);
    const std::vector<std::string> names = account.Names(cause);
    Finding& finding =
        findings.emplace_back(Finding{check, Severity::kProblem, vms, "", "",
                                      ExplainedBy(accounts, vms, {cause})});
    describe(
        finding,
        absl::StrCat(names.empty() ? "many light threads" : JoinFirst(names, 3),
                     " had CPUs ", FormatCpuMask(AllowedTo(vms))),
        names.empty() ? Service() : account.culprits.at(cause)[0].service);
  }
}

void BlameInterrupts(const Accounts& accounts, Findings& findings) {
  Vms vms;
  CpuMask cpus;
  double worst = 0;
  std::vector<std::string> threads;
  for (const SurveyedVm& vm : accounts.survey.vms) {
    const bool waits = accounts.Part(&vm, Cause::kInterrupts) >= kWorthAFinding;
    if (waits && threads.empty())
      threads = accounts.waiting.at(&vm).Names(Cause::kInterrupts);
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      const CpuList& list = vcpu.place.cpus;
      if (list.empty() || (!waits && vcpu.demand < 0.5)) continue;
      const double load = accounts.occupancy.RunOn(list, Cause::kInterrupts) /
                          static_cast<double>(list.size());
      if (load < (waits ? 0.01 : kInterruptLoad)) continue;
      AddOnce(vms, vm);
      cpus |= vcpu.place.allowed;
      worst = std::max(worst, load);
    }
  }
  if (vms.empty()) return;
  findings.push_back(
      {"interrupt-load", Severity::kProblem, vms,
       absl::StrFormat(
           "Interrupts and softirqs take up to %.0f%% of CPUs %s%s.",
           100 * worst, FormatCpuMask(cpus),
           threads.empty() ? "" : ", in " + JoinFirst(threads, 3)),
       "Find the device in /proc/interrupts, and send its interrupts to other "
       "CPUs (/proc/irq/N/smp_affinity_list, or IRQBALANCE_BANNED_CPULIST).",
       ExplainedBy(accounts, vms, {Cause::kInterrupts})});
}

void AdmitUnexplained(const Accounts& accounts, Findings& findings) {
  Vms vms;
  for (const auto& [vm, account] : accounts.waiting) {
    if (account.unexplained >= 0.5 &&
        account.unexplained * vm->wait() >= kUnexplainedCpus) {
      vms.push_back(vm);
    }
  }
  if (vms.empty()) return;
  findings.push_back(
      {"host-load", Severity::kProblem, vms,
       absl::StrFormat("Most of the waiting is unexplained: too little that "
                       "check can see ran on CPUs %s.",
                       FormatCpuMask(AllowedTo(vms))),
       "Run check again as root, outside any container, with --interval 10. "
       "`perf sched timehist` shows each wait."});
}

}  // namespace

void CheckHostLoad(const Accounts& accounts, Findings& findings) {
  using Text = const std::string&;
  // A service's own weight counts only within its slice, so lowering that would
  // give the VMs nothing.
  Blame(accounts, "host-load", Cause::kServices, findings,
        [](Finding& finding, Text who, const Service& service) {
          finding.evidence = absl::StrCat("The host's own work: ", who, ".");
          finding.fix =
              absl::StrCat("Limit that work, or move it to other CPUs",
                           service.HowToConfine(true), ".");
        });
  Blame(accounts, "real-time-load", Cause::kRealTime, findings,
        [&](Finding& finding, Text who, const Service& service) {
          finding.evidence = absl::StrCat(
              "Real-time tasks run before any vCPU, and ", who,
              accounts.survey.files.Line(
                  "proc/sys/kernel/sched_rt_runtime_us") == "-1"
                  ? ". kernel.sched_rt_runtime_us=-1 sets them no limit."
                  : ".");
          finding.fix =
              absl::StrCat("Keep them and the vCPUs on separate CPUs",
                           service.HowToConfine(false),
                           ", or take their real-time priority away (chrt).");
        });
  Blame(accounts, "vmm-threads", Cause::kOwnThreads, findings,
        [](Finding& finding, Text who, const Service&) {
          finding.evidence = absl::StrCat(
              "The VM's own emulator, I/O or vhost threads compete with its "
              "vCPUs: ",
              who, ".");
          finding.fix =
              absl::StrCat("Give those threads other CPUs",
                           HowTo(Change::kVmmThreads, finding.vms), ".");
        });
  Blame(accounts, "host-load", Cause::kUnseen, findings,
        [](Finding& finding, Text, const Service&) {
          finding.evidence =
              absl::StrCat("Processes that check could not see had CPUs ",
                           FormatCpuMask(AllowedTo(finding.vms)),
                           ": they were short-lived, or /proc hides them.");
          finding.fix =
              "Run check as root, outside any container. systemd-cgtop counts "
              "short-lived processes too.";
        });
  BlameInterrupts(accounts, findings);
  AdmitUnexplained(accounts, findings);
}

}  // namespace pvslice::host
