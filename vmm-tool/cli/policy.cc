// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice policy: which mechanisms each running VM gets.
#include <iostream>
#include <memory>

#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/subcommands.h"
#include "control/applied_policy.h"
#include "control/back_end.h"
#include "control/borrowed_policy.h"
#include "control/lease.h"
#include "control/policy_change.h"
#include "control/policy_edit.h"
#include "control/policy_listing.h"
#include "control/policy_summary.h"
#include "control/policy_watcher.h"
#include "control/stop.h"
#include "host/vm_lookup.h"

namespace pvslice {
namespace {

struct PolicyFlags {
  std::optional<std::string> vm;
  std::vector<std::string> policy;
  std::vector<std::string> host_default;
  std::string root = "/";
  std::optional<std::string> check;
  bool json = false;
  bool keep = false;
  bool apply = false;
  bool watch = false;
  bool stop = false;
  bool resume = false;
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

absl::Status SetDefaultPolicy(const PolicyFlags& flags, const Path& root,
                              const host::BackEnd& back_end,
                              host::Mechanisms policy) {
  if (!flags.keep) return back_end.SetDefault(policy);
  ASSIGN_OR_RETURN(const Fd lock, host::LockPolicies(root));
  RETURN_IF_ERROR(host::KeepDefaultPolicy(root, policy));
  return back_end.SetDefault(policy);
}

absl::Status SetVmPolicy(const PolicyFlags& flags, const Path& root,
                         const host::BackEnd& back_end,
                         const host::RunningVms& all, const host::VmProcess& vm,
                         std::optional<host::Mechanisms> own) {
  ASSIGN_OR_RETURN(const Fd lock, host::LockPolicies(root));
  if (host::VmWithBorrowedPolicy(root) == vm.key()) {
    return CannotRunHere("`pvslice trial` is turning ", vm.name,
                         " on and off, and would undo this; end it first");
  }
  if (!flags.keep) return back_end.Choose(vm.pid, own);
  ASSIGN_OR_RETURN(auto applied, host::AppliedPolicy::Load(root));
  RETURN_IF_ERROR(host::KeepVmPolicy(root, all, vm, *flags.vm, own));
  RETURN_IF_ERROR(back_end.Choose(vm.pid, own));
  applied.vms[vm.key()] = host::PolicyAsText(own);
  return applied.Save(root);
}

void WarnUnlessWatched(const Path& root) {
  if (!host::PolicyIsUnwatched(root)) return;
  std::cerr << "warning: nothing will apply this after a restart; run "
               "`systemctl enable --now pvslice-policy`\n";
}

absl::StatusOr<int> ShowOrSetPolicy(const PolicyFlags& flags,
                                    const host::SystemFiles& files) {
  const Path& root = files.root();
  ASSIGN_OR_RETURN(const host::PolicyChange change, ChangeOf(flags));
  ASSIGN_OR_RETURN(const host::BackEndPtr back_end, host::RequireBackEnd(root));
  host::PolicyListing listing = {
      .supported = back_end->Supported(),
      .switched_on = back_end->SwitchedOn(),
      .sched_ext = back_end->DisplacedBy().has_value(),
      .stopped = host::StopIsWanted(root)};
  ASSIGN_OR_RETURN(listing.host_default, back_end->Default());
  if (!flags.host_default.empty()) {
    listing.host_default = change.Apply(std::nullopt, listing.host_default)
                               .value_or(listing.host_default);
    RETURN_IF_ERROR(
        SetDefaultPolicy(flags, root, *back_end, listing.host_default));
  }
  if (!flags.policy.empty()) RETURN_IF_ERROR(host::Lease::RecoverPolicy(root));
  host::VmScanner scanner(files);
  const host::RunningVms all = scanner.Scan();
  if (flags.vm) {
    ASSIGN_OR_RETURN(auto row, RowOf(*back_end, all, *flags.vm));
    if (!flags.policy.empty()) {
      row.policy.own = change.Apply(row.policy.own, listing.host_default);
      RETURN_IF_ERROR(
          SetVmPolicy(flags, root, *back_end, all, *row.vm, row.policy.own));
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
  listing.file = host::LoadPolicyFile(root);
  std::cout << (flags.json ? PoliciesAsJson(listing) : PoliciesAsText(listing));
  if (flags.keep) WarnUnlessWatched(root);
  return 0;
}

absl::StatusOr<host::PolicyFile> RequirePolicyFile(const Path& path) {
  ASSIGN_OR_RETURN(const std::optional<std::string> text,
                   host::ReadPolicyText(path));
  if (!text) return BadInput("there is no file ", path.string());
  return host::ParsePolicyFile(*text, path);
}

// The caller has the lock.
absl::StatusOr<int> ApplyAndReport(const host::SystemFiles& files,
                                   const host::PolicyFile& file,
                                   host::Insist insist) {
  host::VmScanner scanner(files);
  const host::RunningVms all = scanner.Scan();
  const host::PolicyOutcome outcome =
      host::ApplyPolicyFile(files, file, all, all, insist);
  for (const std::string& change : outcome.changes) std::cout << change << "\n";
  for (const std::string& why : outcome.left_out)
    std::cout << "Left out: " << Printable(why) << ".\n";
  RETURN_IF_ERROR(outcome.status);
  if (outcome.postponed) {
    return CannotRunHere(
        "another pvslice is measuring on this host, so tune's settings and the "
        "VMs with a policy of their own were left alone; repeat this when it "
        "has ended");
  }
  if (!outcome.changes.empty() || insist != host::Insist::kEverything) return 0;
  std::cout << "Nothing to change.\n";
  return outcome.left_out.empty() ? 0 : kExitCannotRunHere;
}

absl::StatusOr<int> ApplyPolicyOnce(const host::SystemFiles& files) {
  const Path& root = files.root();
  const absl::StatusOr<host::PolicyFile> file =
      RequirePolicyFile(root / host::kPolicyFile);
  const bool stopped = host::StopIsWanted(root);
  if (!stopped) RETURN_IF_ERROR(file.status());
  ASSIGN_OR_RETURN(const Fd lock, host::LockPolicies(root));
  if (stopped) {
    RETURN_IF_ERROR(host::StopSwitches(root));
    std::cout << "The host stays stopped until `pvslice policy --resume`.\n";
    RETURN_IF_ERROR(file.status());
  }
  return ApplyAndReport(files, *file, host::Insist::kEverything);
}

absl::StatusOr<int> WatchPolicy(const host::SystemFiles& files) {
  host::PolicyWatcher watcher(files);
  absl::Status status;
  while (status.ok()) {
    const absl::StatusOr<std::vector<std::string>> log = watcher.Step();
    for (const std::string& line : log.value_or(std::vector<std::string>()))
      std::cout << line << std::endl;
    status = log.ok() ? Sleep(host::PolicyWatcher::kPause) : log.status();
  }
  if (absl::IsCancelled(status)) return 0;  // The way to leave.
  return status;
}

absl::StatusOr<int> StopPolicy(const Path& root) {
  ASSIGN_OR_RETURN(const Fd lock, host::LockPolicies(root));
  RETURN_IF_ERROR(host::StopHost(root));
  std::cout << "Every mechanism is off and nothing is tuned, until `pvslice "
               "policy --resume`.\n";
  WarnUnlessWatched(root);
  return 0;
}

absl::StatusOr<int> ResumePolicy(const host::SystemFiles& files) {
  const Path& root = files.root();
  if (!host::StopIsWanted(root) && !host::SwitchesAreStopped(root)) {
    std::cout << "The host is not stopped.\n";
    return 0;
  }
  // With a bad file, VMs that are meant to be off could be turned on.
  ASSIGN_OR_RETURN(const host::PolicyFile file, host::LoadPolicyFile(root));
  ASSIGN_OR_RETURN(const Fd lock, host::LockPolicies(root));
  RETURN_IF_ERROR(host::ResumeHost(root));
  std::cout << "The host's switches are as they were before the stop.\n";
  return ApplyAndReport(files, file, host::Insist::kNothing);
}

absl::Status CheckPolicyFlags(const PolicyFlags& flags) {
  const int actions = static_cast<int>(flags.apply) +
                      static_cast<int>(flags.check.has_value()) +
                      static_cast<int>(flags.stop) +
                      static_cast<int>(flags.resume);
  if (actions > 1)
    return BadInput("choose one of --apply, --check, --stop and --resume");
  if (actions > 0 &&
      (flags.vm || !flags.host_default.empty() || flags.keep || flags.json))
    return BadInput(
        "--apply, --check, --stop and --resume are for the whole host, and "
        "take no VM, --default, --keep or --json");
  if (flags.watch && !flags.apply) return BadInput("--watch needs --apply");
  if (flags.keep && flags.policy.empty() && flags.host_default.empty())
    return BadInput("--keep needs a VM and its policy, or --default");
  return absl::OkStatus();
}

absl::StatusOr<int> Policy(const PolicyFlags& flags) {
  RETURN_IF_ERROR(CheckPolicyFlags(flags));
  if (flags.check) {
    ASSIGN_OR_RETURN(const auto file, RequirePolicyFile(*flags.check));
    std::cout << host::PolicyFileAsText(file);
    return 0;
  }
  ASSIGN_OR_RETURN(const auto files,
                   host::SystemFiles::Open(Resolved(flags.root)));
  if (flags.apply)
    return flags.watch ? WatchPolicy(files) : ApplyPolicyOnce(files);
  if (flags.stop) return StopPolicy(files.root());
  if (flags.resume) return ResumePolicy(files);
  return ShowOrSetPolicy(flags, files);
}

}  // namespace

void AddPolicy(Command root) {
  auto flags = std::make_shared<PolicyFlags>();
  Command command = root.Subcommand(
      "policy", "Show or set which mechanisms each running VM gets");
  command.Option("VM", &flags->vm,
                 "A VM's name, ID, UUID or PID (default: list all)");
  command.List("POLICY", &flags->policy,
               "on, off, default, or the only ones to have of slice, "
               "ranked_yield, wake_boost, co_start and spread; MECHANISM=on or "
               "MECHANISM=off changes one. Without --keep, it lasts until the "
               "VM's process ends");
  command.Suggest("POLICY", host::PolicyWords());
  command.List("--default", &flags->host_default,
               "Set the POLICY of every VM that has none of its own");
  command.Flag("--keep", &flags->keep,
               "Also write that choice to /etc/pvslice/policy.toml");
  command.Flag("--apply", &flags->apply, "Apply /etc/pvslice/policy.toml");
  command.Flag("--watch", &flags->watch,
               "With --apply: go on, as VMs start and the file changes");
  command.Option("--check", &flags->check,
                 "Say what this policy file chooses, and change nothing");
  command.Flag(
      "--stop", &flags->stop,
      "Turn every mechanism off and undo tune, whatever the policies say");
  command.Flag("--resume", &flags->resume, "End a --stop");
  command.Flag("--json", &flags->json, "Print JSON");
  command.Option("--root", &flags->root,
                 "Use /proc, /sys, /etc and /run under this folder");
  command.OnRun([flags] { return Policy(*flags); });
}

}  // namespace pvslice
