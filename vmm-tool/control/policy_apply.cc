// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_apply.h"

#include <set>

#include "absl/strings/str_join.h"
#include "base/printable.h"
#include "base/status.h"
#include "control/applied_policy.h"
#include "control/back_end.h"
#include "control/lease.h"
#include "control/live_tuning.h"
#include "control/stop.h"

namespace pvslice::host {
namespace {

class PolicyApplier {
 public:
  PolicyApplier(const SystemFiles& files, const PolicyFile& file, Insist insist,
                AppliedPolicy& applied, PolicyOutcome& outcome)
      : files_(files),
        file_(file),
        insist_(insist),
        applied_(applied),
        outcome_(outcome) {}

  absl::Status ApplyPolicies(const RunningVms& due) {
    const absl::StatusOr<BackEndPtr> back_end = RequireBackEnd(files_.root());
    if (!back_end.ok()) {
      applied_.host_default.clear();
      if (file_.host_default ||
          std::ranges::any_of(file_.rules, [](const Rule& rule) {
            return rule.policy.has_value();
          }))
        outcome_.left_out.emplace_back(back_end.status().message());
      return absl::OkStatus();
    }
    if (const std::string name = (*back_end)->name();
        std::exchange(applied_.back_end, name) != name) {
      // Each back end keeps its own choices, so this one has not been told.
      applied_.host_default.clear();
      for (auto& [key, policy] : applied_.vms) policy = "unknown";
    }
    ASSIGN_OR_RETURN(const Mechanisms present, (*back_end)->Default());
    // The VMs come first, so that one which is to stay off never gets the
    // default.
    for (const VmProcess* vm : due)
      outcome_.status.Update(ApplyRule(**back_end, *vm, present));
    return ApplyDefault(**back_end, present);
  }

  absl::Status ApplyTuning(const RunningVms& all, const RunningVms& due) {
    Parameters wanted =
        StopIsWanted(files_.root()) ? Parameters() : file_.tuning;
    const std::string text =
        wanted.empty() ? ""
                       : absl::StrCat(TuningAsText(wanted), " ",
                                      absl::StrJoin(file_.tuned_vms, "\n"));
    const bool changed = text != applied_.tuning;
    const bool whole = changed || insist_ != Insist::kNothing;
    if (!whole)
      std::erase_if(wanted, [](const auto& setting) {
        return setting.first != kThreadSlice;
      });
    RunningVms chosen = whole ? all : due;
    std::erase_if(chosen,
                  [&](const VmProcess* vm) { return !file_.Tunes(*vm); });
    if (!changed && (wanted.empty() || (!whole && chosen.empty())))
      return absl::OkStatus();
    if (MustWait()) return absl::OkStatus();
    if (changed && !applied_.tuning.empty()) {
      RETURN_IF_ERROR(UndoLiveTuning(files_.root()).status());
      applied_.tuning.clear();
      outcome_.changes.emplace_back("tune: the earlier settings are undone");
    }
    ASSIGN_OR_RETURN(const LiveTuning tuning,
                     PlanLiveTuning(wanted, chosen, files_));
    // Even after a failure there may be something to undo.
    applied_.tuning = text;
    if (!tuning.empty())
      RETURN_IF_ERROR(ApplyLiveTuning(tuning, files_.root()));
    Report(tuning);
    return absl::OkStatus();
  }

 private:
  bool MustWait() {
    outcome_.postponed = outcome_.postponed || Lease::IsTaken(files_.root());
    return outcome_.postponed;
  }

  absl::Status ApplyDefault(const BackEnd& back_end, Mechanisms present) {
    const Mechanisms wanted = file_.Default(present);
    const std::string text = file_.host_default ? PolicyAsText(wanted) : "";
    if (wanted != present &&
        (insist_ != Insist::kNothing || text != applied_.host_default)) {
      RETURN_IF_ERROR(back_end.SetDefault(wanted));
      outcome_.changes.push_back("the default: " + text);
    }
    applied_.host_default = text;
    return absl::OkStatus();
  }

  absl::Status ApplyRule(const BackEnd& back_end, const VmProcess& vm,
                         Mechanisms present_default) {
    const Rule* rule = file_.RuleFor(vm);
    const std::optional<Mechanisms> wanted =
        rule != nullptr ? file_.PolicyOf(*rule, present_default) : std::nullopt;
    const std::string text = PolicyAsText(wanted);
    const auto last = applied_.vms.find(vm.key());
    const bool ruled_before = last != applied_.vms.end();
    if (rule == nullptr ? !ruled_before
                        : ruled_before && last->second == text &&
                              insist_ != Insist::kEverything)
      return absl::OkStatus();
    const std::optional<VmPolicy> now = back_end.PolicyOf(vm.pid);
    // A run and a trial give each VM that they measure a policy of its own.
    if (now && now->own && MustWait()) return absl::OkStatus();
    if (!now || now->own != wanted) {
      const absl::Status status = back_end.Choose(vm.pid, wanted);
      if (!files_.Has(absl::StrCat("proc/", vm.pid))) return absl::OkStatus();
      RETURN_IF_ERROR(WithContext(status, vm.name));
      outcome_.changes.push_back(absl::StrCat(
          Printable(vm.name), ": ", text,
          rule != nullptr ? absl::StrCat(", by the rule at line ", rule->line)
                          : ", since no rule matches it any more"));
    }
    if (rule != nullptr) {
      applied_.vms[vm.key()] = text;
    } else {
      applied_.vms.erase(last);
    }
    return absl::OkStatus();
  }

  void Report(const LiveTuning& tuning) {
    for (const FileChange& change : tuning.files)
      outcome_.changes.push_back(
          absl::StrCat("tune: ", change.parameter, "=", change.to));
    for (const ThreadChange& change : tuning.vms)
      outcome_.changes.push_back(absl::StrCat(Printable(change.vm), ": ",
                                              kThreadSlice, "=",
                                              tuning.thread_slice_ns));
    outcome_.left_out.insert(outcome_.left_out.end(), tuning.left_out.begin(),
                             tuning.left_out.end());
  }

  const SystemFiles& files_;
  const PolicyFile& file_;
  const Insist insist_;
  AppliedPolicy& applied_;
  PolicyOutcome& outcome_;
};

void ForgetEndedVms(const RunningVms& all, AppliedPolicy& applied) {
  std::set<std::string> running;
  for (const VmProcess* vm : all) running.insert(vm->key());
  std::erase_if(applied.vms, [&](const auto& entry) {
    return !running.contains(entry.first);
  });
}

}  // namespace

PolicyOutcome ApplyPolicyFile(const SystemFiles& files, const PolicyFile& file,
                              const RunningVms& all, const RunningVms& due,
                              Insist insist) {
  const absl::StatusOr<AppliedPolicy> before =
      AppliedPolicy::Load(files.root());
  if (!before.ok()) return {.status = before.status()};
  AppliedPolicy applied = *before;
  ForgetEndedVms(all, applied);
  PolicyOutcome outcome = {.status = Lease::RecoverPolicy(files.root())};
  PolicyApplier applier(files, file, insist, applied, outcome);
  outcome.status.Update(applier.ApplyPolicies(due));
  outcome.status.Update(applier.ApplyTuning(all, due));
  if (applied != *before) outcome.status.Update(applied.Save(files.root()));
  return outcome;
}

}  // namespace pvslice::host
