// SPDX-License-Identifier: GPL-2.0-or-later
// The JSON of `pvslice check`.
#include <cmath>

#include "diagnosis/diagnosis.h"
#include "host/json_output.h"

namespace pvslice::host {
namespace {

Json Percent(std::optional<double> part) {
  return part ? Json(Rounded(100 * *part)) : Json();
}

Json Microseconds(std::optional<double> seconds) {
  return seconds ? Json(std::round(*seconds * 1e6)) : Json();
}

Json VmJson(const SurveyedVm& vm, const Accounts& accounts) {
  const std::optional<QemuSettings>& qemu = vm.process.qemu;
  Json json;
  json["name"] = vm.process.name;
  json["manager"] = TextOrNull(ManagerName(vm.process.identity.manager));
  json["id"] = TextOrNull(vm.process.identity.id);
  json["uuid"] = TextOrNull(vm.process.identity.uuid);
  json["pid"] = vm.process.pid;
  json["vcpus"] = vm.vcpus.size();
  json["cpus"] = FormatCpuMask(vm.allowed);
  json["waiting_percent"] =
      vm.usage.vcpus.empty() ? Json() : Percent(vm.wait_fraction());
  json["mean_stall_us"] = Microseconds(vm.mean_stall);
  json["p99_wait_us"] = Microseconds(vm.p99_wait());
  json["longest_stall_us"] = Microseconds(vm.longest_stall);
  json["pv_slice"] = qemu && qemu->OffersPvSlice();
  json["mechanisms"] =
      vm.mechanisms ? Json(MechanismNames(*vm.mechanisms)) : Json();
  json["limit_intended"] = vm.limit_intended_at != 0;
  json["causes"] = Json::array();
  json["causes_traced"] = Json();
  json["unexplained_percent"] = Json();
  if (!accounts.waiting.contains(&vm)) return json;
  const Account& account = accounts.waiting.at(&vm);
  json["causes_traced"] = account.traced;
  json["unexplained_percent"] = Percent(account.unexplained);
  for (const Cause cause : account.Ranked()) {
    Json& entry = json["causes"].emplace_back();
    entry["cause"] = NamesOf(cause).key;
    entry["percent"] = Percent(account.explained.of(cause));
    entry["who"] = account.Names(cause);
  }
  return json;
}

Json FindingJson(const Finding& finding) {
  Json names = Json::array();
  Json pids = Json::array();
  for (const SurveyedVm* vm : finding.vms) {
    names.push_back(vm->process.name);
    pids.push_back(vm->process.pid);
  }
  return {{"check", finding.check},
          {"severity", SeverityName(finding.severity)},
          {"vms", std::move(names)},
          {"pids", std::move(pids)},
          {"explains_percent", Percent(finding.explained_part())},
          {"evidence", finding.evidence},
          {"fix", finding.fix}};
}

}  // namespace

std::string DiagnosisAsJson(const Survey& survey, const Focus& focus) {
  const Accounts accounts(survey);
  Json json = {
      {"kernel", survey.files.Text("proc/sys/kernel/osrelease")},
      {"cpus", FormatCpuMask(survey.topology.online)},
      {"watched_seconds", survey.watched ? Rounded(survey.seconds) : 0},
      {"vms", Json::array()},
      {"findings", Json::array()},
      {"outlook", TextOrNull(Outlook(accounts, focus))},
      {"looked_at", WhatWasLookedAt(survey)},
      {"unread", Json::array()}};
  for (const Capability& capability : Capabilities(survey)) {
    json["features"][capability.key] = {{"state", capability.state},
                                        {"detail", capability.detail}};
  }
  for (const SurveyedVm& vm : survey.vms) {
    if (focus.Has(vm)) json["vms"].push_back(VmJson(vm, accounts));
  }
  for (const Finding& finding : Narrowed(Diagnose(accounts), focus)) {
    json["findings"].push_back(FindingJson(finding));
  }
  for (const Unread& unread : WhatWasMissed(survey))
    json["unread"].push_back({{"what", unread.what}, {"why", unread.why}});
  return Dump(json, 2);
}

}  // namespace pvslice::host
