// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice policy: which mechanisms each running VM gets.
#include <iostream>
#include <memory>

#include "base/status.h"
#include "cli/subcommands.h"
#include "control/back_end.h"
#include "control/policy_change.h"
#include "control/policy_listing.h"
#include "host/vm_lookup.h"

namespace pvslice {
namespace {

struct PolicyFlags {
  std::optional<std::string> vm;
  std::vector<std::string> policy;
  std::vector<std::string> host_default;
  std::string root = "/";
  bool json = false;
};

absl::StatusOr<host::PolicyChange> ChangeOf(const PolicyFlags& flags) {
  if (flags.host_default.empty())
    return host::PolicyChange::Parse(flags.policy);
  if (flags.vm) {
    return BadInput(
        "--default is for the whole host, and takes no VM; a VM follows it "
        "after `pvslice policy VM default`");
  }
  ASSIGN_OR_RETURN(const auto change,
                   host::PolicyChange::Parse(flags.host_default));
  if (change.from_default)
    return BadInput("--default takes on, off or mechanisms; it is on at boot");
  return change;
}

absl::StatusOr<host::PolicyListing::Row> RowOf(const host::BackEnd& back_end,
                                               const host::RunningVms& all,
                                               const std::string& word) {
  const absl::StatusOr<const host::VmProcess*> vm = host::FindVm(all, word);
  if (!vm.ok() && host::PolicyChange::Parse({word}).ok()) {
    return BadInput("name a VM before \"", word,
                    "\", or set the host's default with --default");
  }
  RETURN_IF_ERROR(vm.status());
  const std::optional<host::VmPolicy> policy = back_end.PolicyOf((*vm)->pid);
  if (!policy) {
    return Failed("cannot read /proc/", (*vm)->pid,
                  "/sched_slice; the VM may have ended");
  }
  return host::PolicyListing::Row{*vm, *policy};
}

absl::StatusOr<int> Policy(const PolicyFlags& flags) {
  ASSIGN_OR_RETURN(const host::PolicyChange change, ChangeOf(flags));
  ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open(flags.root));
  ASSIGN_OR_RETURN(const host::BackEndPtr back_end,
                   host::RequireBackEnd(flags.root));
  host::PolicyListing listing = {
      .switched_on = back_end->SwitchedOn(),
      .sched_ext = back_end->DisplacedBy().has_value()};
  ASSIGN_OR_RETURN(listing.host_default, back_end->Default());
  if (!flags.host_default.empty()) {
    listing.host_default = change.Apply(std::nullopt, listing.host_default)
                               .value_or(listing.host_default);
    RETURN_IF_ERROR(back_end->SetDefault(listing.host_default));
  }
  host::VmScanner scanner(files);
  const host::RunningVms all = scanner.Scan();
  if (flags.vm) {
    ASSIGN_OR_RETURN(auto row, RowOf(*back_end, all, *flags.vm));
    if (!flags.policy.empty()) {
      row.policy.own = change.Apply(row.policy.own, listing.host_default);
      RETURN_IF_ERROR(back_end->Choose(row.vm->pid, row.policy.own));
      // The kernel has the last word, but a copy of /proc does not answer.
      row.policy.effective = listing.Given(listing.WantedBy(row));
      row.policy = back_end->PolicyOf(row.vm->pid).value_or(row.policy);
    }
    listing.rows = {row};
  } else {
    for (const host::VmProcess* vm : all) {
      if (const auto policy = back_end->PolicyOf(vm->pid))
        listing.rows.push_back({vm, *policy});
    }
  }
  std::cout << (flags.json ? PoliciesAsJson(listing) : PoliciesAsText(listing));
  return 0;
}

}  // namespace

void AddPolicy(Command root) {
  auto flags = std::make_shared<PolicyFlags>();
  Command command = root.Subcommand(
      "policy", "Show or set which mechanisms each running VM gets");
  command.Option("VM", &flags->vm,
                 "A VM's name, ID or PID (default: list all)");
  command.List(
      "POLICY", &flags->policy,
      "on, off, default, or the only ones to have of slice, "
      "ranked_yield, wake_boost, co_start and spread; MECHANISM=on or "
      "MECHANISM=off changes one. It lasts until the VM's process ends");
  command.Suggest("POLICY", host::PolicyWords());
  command.List("--default", &flags->host_default,
               "Set the POLICY of every VM that has none of its own");
  command.Flag("--json", &flags->json, "Print JSON");
  command.Option("--root", &flags->root,
                 "Use /proc and /sys under this folder");
  command.OnRun([flags] { return Policy(*flags); });
}

}  // namespace pvslice
