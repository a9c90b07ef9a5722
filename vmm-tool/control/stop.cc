// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/stop.h"

#include "base/status.h"
#include "base/tree.h"
#include "control/applied_policy.h"
#include "control/journal.h"
#include "control/lease.h"
#include "control/live_tuning.h"
#include "control/patched_kernel.h"
#include "control/switches.h"

namespace pvslice::host {
namespace {

Journal StopJournal(const Path& root) {
  return {root, "stopped-switches.json"};
}

absl::Status WriteStopFile(const Path& root) {
  const Path file = root / kStopFile;
  RETURN_IF_ERROR(MakeDirectories(file.parent_path()));
  return WriteFile(file, "`pvslice policy --resume` removes this file.\n");
}

absl::Status StopTuning(const Path& root) {
  if (Lease::IsTaken(root)) {
    return CannotRunHere(
        "the mechanisms are off, but another pvslice is measuring on this "
        "host, so tune's settings stay, and it may turn "
        "the switches on again as it ends; end it, and repeat this command");
  }
  RETURN_IF_ERROR(UndoLiveTuning(root).status());
  ASSIGN_OR_RETURN(AppliedPolicy applied, AppliedPolicy::Load(root));
  applied.tuning.clear();
  RETURN_IF_ERROR(applied.Save(root));
  // Taking the lease has put back whatever a dead run had changed.
  return StopSwitches(root);
}

}  // namespace

bool SwitchesAreStopped(const Path& root) {
  return !StopJournal(root).Read().value_or(FileValues()).empty();
}

absl::Status StopSwitches(const Path& root) {
  const BackEndPtr back_end = FindPatchedKernel(root);
  if (!back_end) return absl::OkStatus();
  const Parameters off = back_end->SwitchesFor(0);
  FileValues old_values = StopJournal(root).Read().value_or(FileValues());
  for (const auto& [name, value] : off) {
    const Path file = SwitchFile(name, root);
    const std::string now = ReadValue(file).value_or(value);
    if (now != value || !old_values.contains(file)) old_values[file] = now;
  }
  absl::Status status = StopJournal(root).Write(old_values);
  for (const auto& [name, value] : off)
    status.Update(WriteFile(SwitchFile(name, root), value));
  return status;
}

absl::Status StopHost(const Path& root) {
  absl::Status status = StopSwitches(root);
  status.Update(
      WithContext(WriteStopFile(root), "the stop will not outlast a reboot"));
  status.Update(StopTuning(root));
  return status;
}

absl::Status ResumeHost(const Path& root) {
  RETURN_IF_ERROR(RemoveTree(root / kStopFile));
  return StopJournal(root).Undo();
}

}  // namespace pvslice::host
