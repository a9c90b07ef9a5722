// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/borrowed_policy.h"

#include "base/status.h"
#include "control/back_end.h"
#include "control/journal.h"
#include "host/task.h"

namespace pvslice::host {
namespace {

Journal BorrowedJournal(const Path& root) {
  return {root, "borrowed-policy.json"};
}

}  // namespace

absl::Status RecordBorrowedPolicy(const Path& root, const VmProcess& vm,
                                  std::optional<Mechanisms> own) {
  return BorrowedJournal(root).Write(
      {{vm.key(), own ? absl::StrCat(*own) : "default"}});
}

absl::Status ReturnBorrowedPolicy(const Path& root) {
  ASSIGN_OR_RETURN(const FileValues borrowed, BorrowedJournal(root).Read());
  for (const auto& [key, own] : borrowed) {
    ASSIGN_OR_RETURN(const auto files, SystemFiles::Open(root));
    const std::string process = "proc/" + key.parent_path().string();
    const VmProcess now = {
        .pid = static_cast<int>(
            ParseNumber(key.parent_path().string()).value_or(0)),
        .start_ticks = ReadTaskStat(files, process).start_ticks};
    const BackEndPtr back_end = FindBackEnd(root);
    if (!back_end || now.key() != key) continue;
    const absl::Status status = back_end->Choose(now.pid, ParseNumber(own));
    if (!status.ok() && files.Has(process))
      return WithContext(status, "cannot put back a VM's policy");
  }
  return BorrowedJournal(root).Write({});
}

std::string VmWithBorrowedPolicy(const Path& root) {
  const FileValues borrowed =
      BorrowedJournal(root).Read().value_or(FileValues());
  return borrowed.empty() ? "" : borrowed.begin()->first.string();
}

}  // namespace pvslice::host
