// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/printable.h"
#include "base/table.h"
#include "diagnosis/diagnosis.h"

namespace pvslice::host {
namespace {

// The JSON has the rest.
constexpr size_t kMostAccountsShown = 10;
constexpr size_t kMostVmsShown = 20;
constexpr int kMostFindingsOfACheck = 5;

std::string CapabilityTable(const Survey& survey) {
  Table table = {{{"feature", false}, {"state", false}, {"", false}}};
  for (const Capability& capability : Capabilities(survey)) {
    table.rows.push_back(
        {capability.label, capability.state, capability.detail});
  }
  return TableAsText(table, "  ");
}

std::string MechanismsCell(const SurveyedVm& vm) {
  if (!vm.mechanisms) return "";
  if (vm.mechanisms == kAllMechanisms) return "all";
  if (vm.mechanisms == 0U) return "none";
  return absl::StrJoin(MechanismNames(*vm.mechanisms), ",");
}

Vms InFocus(const Survey& survey, const Focus& focus) {
  Vms vms;
  for (const SurveyedVm& vm : survey.vms) {
    if (focus.Has(vm)) vms.push_back(&vm);
  }
  return vms;
}

std::string VmTable(const Survey& survey, const Focus& focus) {
  if (survey.vms.empty()) return "\nNo KVM guests are running.\n";
  Vms vms = InFocus(survey, focus);
  if (vms.empty()) return "";
  std::string rest;
  if (focus.pids.empty() && vms.size() > kMostVmsShown) {
    std::ranges::stable_sort(vms, std::greater<>(), &SurveyedVm::wait_fraction);
    rest = absl::StrCat("  and ", vms.size() - kMostVmsShown,
                        " more that wait less; name them, or see --json\n");
    vms.resize(kMostVmsShown);
  }
  Table table = {{{"VM", false},
                  {"PID"},
                  {"vCPUs"},
                  {"host CPUs", false},
                  {"waiting"},
                  {"mean stall"},
                  {"p99 wait"},
                  {"longest"},
                  {"PV slice", false},
                  {"mechanisms", false}}};
  const auto time = [](std::optional<double> seconds) {
    return seconds ? FormatSeconds(*seconds) : "-";
  };
  for (const SurveyedVm* shown : vms) {
    const SurveyedVm& vm = *shown;
    const std::optional<QemuSettings>& qemu = vm.process.qemu;
    table.rows.push_back(
        {vm.process.name, absl::StrCat(vm.process.pid),
         absl::StrCat(vm.vcpus.size()), FormatCpuMask(vm.allowed),
         vm.usage.vcpus.empty()
             ? "-"
             : absl::StrFormat("%.0f%%", 100 * vm.wait_fraction()),
         time(vm.mean_stall), vm.traced ? time(vm.p99_wait()) : "",
         time(vm.longest_stall), qemu && qemu->OffersPvSlice() ? "on" : "off",
         MechanismsCell(vm)});
  }
  DropEmptyColumns(table);
  return absl::StrCat(
      survey.watched
          ? absl::StrFormat("\nVMs, watched for %.1f s\n", survey.seconds)
          : "\nVMs, since each started\n",
      TableAsText(table, "  "), rest);
}

std::string AccountAsText(const SurveyedVm& vm, const Account& account) {
  std::string text = absl::StrFormat(
      "\n%s waits for %.*f CPUs. The causes%s:\n", Printable(vm.process.name),
      vm.wait() < 0.01 ? 3 : 2, vm.wait(), account.traced ? ", as traced" : "");
  for (const Cause cause : account.Ranked()) {
    const std::vector<std::string> names = account.Names(cause);
    absl::StrAppendFormat(
        &text, "  %3.0f%%  %s%s\n", 100 * account.explained.of(cause),
        NamesOf(cause).words,
        names.empty() ? "" : ": " + Printable(JoinFirst(names, 3)));
  }
  return text +
         absl::StrFormat("  %3.0f%%  unexplained\n", 100 * account.unexplained);
}

std::string AccountsAsText(const Accounts& accounts, const Focus& focus) {
  Vms vms = InFocus(accounts.survey, focus);
  std::erase_if(vms, [&](const SurveyedVm* vm) {
    return !accounts.waiting.contains(vm);
  });
  std::ranges::stable_sort(vms, std::greater<>(), &SurveyedVm::wait);
  std::string text;
  for (size_t i = 0; i < std::min(vms.size(), kMostAccountsShown); ++i)
    text += AccountAsText(*vms[i], accounts.waiting.at(vms[i]));
  if (vms.size() > kMostAccountsShown) {
    absl::StrAppend(&text, "\n", vms.size() - kMostAccountsShown,
                    " more VMs wait less; --json has them all.\n");
  }
  return text;
}

std::string FindingAsText(const Finding& finding) {
  std::vector<std::string> names;
  names.reserve(finding.vms.size());
  for (const SurveyedVm* vm : finding.vms) {
    names.push_back(Printable(vm->process.name));
  }
  const std::optional<double> part = finding.explained_part();
  return absl::StrCat(
      "\n", SeverityName(finding.severity), ": ", finding.check, " (",
      names.empty() ? "host" : JoinFirst(names, 8), ")",
      part ? absl::StrFormat(", %.0f%% of the waiting", 100 * *part) : "",
      "\n  ", Printable(finding.evidence), "\n  Fix: ", Printable(finding.fix),
      "\n");
}

std::string NothingFound(const Survey& survey) {
  return absl::StrCat(
      "\nNothing to report. check looked at:\n  ",
      absl::StrJoin(WhatWasLookedAt(survey), "\n  "),
      "\nIt sees neither the network nor the inside of a guest. If the trouble "
      "comes and goes, watch for longer with --interval.\n");
}

std::string FindingsAsText(const Findings& findings) {
  std::string text;
  std::map<std::string, int> counts;
  for (const Finding& finding : findings) {
    if (++counts[finding.check] <= kMostFindingsOfACheck)
      text += FindingAsText(finding);
  }
  for (const auto& [check, count] : counts) {
    if (count <= kMostFindingsOfACheck) continue;
    absl::StrAppend(&text, "\n", check, " has ", count - kMostFindingsOfACheck,
                    " more findings; --json has them all.\n");
  }
  return text;
}

}  // namespace

std::string DiagnosisAsText(const Survey& survey, const Focus& focus) {
  const Accounts accounts(survey);
  const Findings findings = Narrowed(Diagnose(accounts), focus);
  // Each part begins with an empty line, which the first does not need.
  std::string text =
      (findings.empty() ? NothingFound(survey) : FindingsAsText(findings))
          .substr(1);
  if (const std::string outlook = Outlook(accounts, focus); !outlook.empty())
    absl::StrAppend(&text, "\n", outlook, "\n");
  absl::StrAppend(
      &text, AccountsAsText(accounts, focus), VmTable(survey, focus),
      "\nLinux ", Printable(survey.files.Text("proc/sys/kernel/osrelease")),
      ", ", survey.topology.online.count(), " CPUs\n", CapabilityTable(survey));
  const char* heading = "\nNot read:\n";
  for (const Unread& unread : WhatWasMissed(survey)) {
    absl::StrAppend(&text, std::exchange(heading, ""), "  ",
                    Printable(unread.what), ": ", unread.why, "\n");
  }
  return text;
}

}  // namespace pvslice::host
