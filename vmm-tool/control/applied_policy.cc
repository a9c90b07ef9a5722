// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/applied_policy.h"

#include <sys/file.h>

#include <cerrno>

#include "base/interrupt.h"
#include "base/status.h"
#include "control/journal.h"

namespace pvslice::host {
namespace {

Journal AppliedJournal(const Path& root) {
  return {root, "applied-policy.json"};
}

}  // namespace

absl::StatusOr<Fd> LockPolicies(const Path& root) {
  MakeDirectories(root / "run").IgnoreError();  // OpenLock() says why.
  const Path path = root / kRunFolder / "policy.lock";
  ASSIGN_OR_RETURN(Fd lock, OpenLock(path));
  while (flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return ErrnoFailed("cannot lock " + path.string());
    RETURN_IF_ERROR(CheckInterrupt());
  }
  return lock;
}

absl::StatusOr<AppliedPolicy> AppliedPolicy::Load(const Path& root) {
  ASSIGN_OR_RETURN(const FileValues values, AppliedJournal(root).Read());
  AppliedPolicy applied;
  for (const auto& [key, value] : values) {
    if (key == "default") {
      applied.host_default = value;
    } else if (key == "back_end") {
      applied.back_end = value;
    } else if (key == "tune") {
      applied.tuning = value;
    } else {
      applied.vms[key] = value;
    }
  }
  return applied;
}

absl::Status AppliedPolicy::Save(const Path& root) const {
  FileValues values(vms.begin(), vms.end());
  if (!host_default.empty()) values["default"] = host_default;
  if (!back_end.empty()) values["back_end"] = back_end;
  if (!tuning.empty()) values["tune"] = tuning;
  return AppliedJournal(root).Write(values);
}

}  // namespace pvslice::host
