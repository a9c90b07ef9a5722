// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_watcher.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/printable.h"
#include "base/status.h"
#include "control/applied_policy.h"
#include "control/back_end.h"
#include "control/journal.h"
#include "control/lease.h"
#include "control/patched_kernel.h"
#include "control/stop.h"

namespace pvslice::host {
namespace {

Path PresenceFile(const Path& root) {
  return root / kRunFolder / "watcher.lock";
}

}  // namespace

bool PolicyIsUnwatched(const Path& root) {
  if (!Exists(PresenceFile(root))) return true;
  const absl::StatusOr<Fd> lock = Open(PresenceFile(root), O_RDONLY);
  return lock.ok() && flock(lock->get(), LOCK_EX | LOCK_NB) == 0;
}

void PolicyWatcher::Complain(const std::string& line) {
  if (complaints_.insert(line).second) log_.push_back(Printable(line));
}

void PolicyWatcher::Complain(const absl::Status& status) {
  if (!status.ok()) Complain(absl::StrCat("error: ", status.message()));
}

bool PolicyWatcher::ReadAgain() {
  const Path path = files_.root() / kPolicyFile;
  const absl::StatusOr<std::optional<std::string>> read = ReadPolicyText(path);
  Complain(read.status());
  if (!read.ok()) return false;
  const std::string text = read->value_or("");
  // An editor may have removed the file, or written only half of it.
  const bool settled = std::exchange(last_read_, text).value_or(text) == text;
  if (!settled || last_parsed_ == text) return false;
  last_parsed_ = text;
  complaints_.clear();
  absl::StatusOr<PolicyFile> file = ParsePolicyFile(text, path);
  if (!file.ok()) {
    Complain(absl::StrCat("error: ", file.status().message(),
                          file_ ? "; the earlier rules stay in force"
                                : "; no rule is applied until that is mended"));
    return false;
  }
  file_ = *std::move(file);
  log_.push_back(absl::StrCat(read->has_value() ? "read " : "there is no ",
                              Printable(path.string())));
  return true;
}

void PolicyWatcher::KeepStopped() {
  const BackEndPtr back_end = FindPatchedKernel(files_.root());
  if (!back_end || back_end->SwitchedOn() == 0 || Lease::IsTaken(files_.root()))
    return;
  const absl::Status status = StopSwitches(files_.root());
  Complain(status);
  if (status.ok())
    log_.emplace_back("the host is stopped, so every mechanism is off");
}

RunningVms PolicyWatcher::NewOrChanged(const RunningVms& all) {
  const std::map<std::string, VmFacts> earlier = std::exchange(known_, {});
  RunningVms due;
  for (const VmProcess* vm : all) {
    const std::string key = vm->key();
    const VmFacts facts = known_[key] = {!vm->quotas.empty(), vm->vcpus.size()};
    const auto then = earlier.find(key);
    if (then == earlier.end() || then->second != facts) due.push_back(vm);
  }
  return due;
}

absl::StatusOr<std::vector<std::string>> PolicyWatcher::Step() {
  ASSIGN_OR_RETURN(const Fd lock, LockPolicies(files_.root()));
  if (!presence_.valid()) {
    ASSIGN_OR_RETURN(presence_, OpenLock(PresenceFile(files_.root())));
    flock(presence_.get(), LOCK_SH);
  }
  const bool was_stopped = std::exchange(stopped_, StopIsWanted(files_.root()));
  if (stopped_) KeepStopped();
  Complain(Lease::RecoverPolicy(files_.root()));
  const bool changed = ReadAgain();
  if (!file_) return std::exchange(log_, {});

  // The module's parameters come with it, at their defaults.
  const bool lacks_kvm = !files_.Has("sys/module/kvm");
  const bool kvm_came = std::exchange(lacked_kvm_, lacks_kvm) && !lacks_kvm;
  const BackEndPtr back_end = FindBackEnd(files_.root());
  const std::string name = back_end ? back_end->name() : "";
  const bool other_back_end = std::exchange(back_end_, name) != name;
  const bool everything = changed || kvm_came || other_back_end || postponed_ ||
                          was_stopped != stopped_;
  const RunningVms all = scanner_.Scan();
  RunningVms due = NewOrChanged(all);
  if (everything) due = all;
  if (everything || !due.empty()) {
    const PolicyOutcome outcome = ApplyPolicyFile(
        files_, *file_, all, due, kvm_came ? Insist::kHost : Insist::kNothing);
    log_.insert(log_.end(), outcome.changes.begin(), outcome.changes.end());
    for (const std::string& why : outcome.left_out)
      Complain("left out: " + why);
    Complain(outcome.status);
    if (!std::exchange(postponed_, outcome.postponed) && postponed_)
      log_.emplace_back(
          "some choices wait until another pvslice has finished measuring");
  }
  return std::exchange(log_, {});
}

}  // namespace pvslice::host
