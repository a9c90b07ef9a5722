// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/lease.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>

#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "control/borrowed_policy.h"

namespace pvslice::host {
namespace {

constexpr absl::Duration kGuardianPatience = absl::Seconds(10);

absl::StatusOr<bool> TryLock(const Fd& fd, const Path& path) {
  if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return ErrnoFailed("cannot lock " + path.string());
}

absl::StatusOr<Fd> LockOrRefuse(const Path& path) {
  ASSIGN_OR_RETURN(Fd fd, OpenLock(path));
  ASSIGN_OR_RETURN(const bool locked, TryLock(fd, path));
  if (!locked) {
    const std::string holder = ReadValue(path).value_or("");
    return CannotRunHere(
        "another pvslice", holder.empty() ? "" : " (process " + holder + ")",
        " is running on this host, and two would spoil each other's switches "
        "and figures; wait for it to end");
  }
  RETURN_IF_ERROR(WriteFile(path, absl::StrCat(getpid(), "\n")));
  return fd;
}

absl::StatusOr<Fd> LockAfterGuardian(const Path& path) {
  ASSIGN_OR_RETURN(Fd fd, OpenLock(path));
  const absl::Duration end = MonotonicNow() + kGuardianPatience;
  while (MonotonicNow() < end) {
    ASSIGN_OR_RETURN(const bool locked, TryLock(fd, path));
    if (locked) return fd;
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(10)));
  }
  return CannotRunHere("the guardian of an earlier run still holds ",
                       path.string(),
                       "; end the process pvs-guardian, and try again");
}

void RemoveTraceInstances(const Path& root) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           root / "sys/kernel/tracing/instances", ignored)) {
    if (entry.path().filename().string().starts_with(kTraceInstancePrefix))
      rmdir(entry.path().c_str());
  }
}

// For where there is no caller to return an error to.
void UndoOrComplain(const Path& root, const Journal& journal) {
  for (const absl::Status& status :
       {ReturnBorrowedPolicy(root), journal.Undo()}) {
    if (!status.ok())
      std::cerr << "pvslice: " << PrintableLines(status.message()) << "\n";
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Lease>> Lease::Acquire(const Path& root) {
  const Path folder = root / kRunFolder;
  ASSIGN_OR_RETURN(Fd holder_lock, LockOrRefuse(folder / "lock"));
  ASSIGN_OR_RETURN(Fd journal_lock, LockAfterGuardian(folder / "journal.lock"));
  Journal journal(root, "journal.json");
  ASSIGN_OR_RETURN(const FileValues left, journal.Read());
  if (!left.empty())
    std::cerr << "putting back the switches that an earlier run left changed\n";
  RETURN_IF_ERROR(journal.Undo());
  RETURN_IF_ERROR(ReturnBorrowedPolicy(root));
  RemoveTraceInstances(root);
  ASSIGN_OR_RETURN(Guardian guardian, Guardian::Start(journal_lock.get(), [&] {
                     UndoOrComplain(root, journal);
                     RemoveTraceInstances(root);
                   }));
  return std::unique_ptr<Lease>(
      new Lease(root, std::move(holder_lock), std::move(journal_lock),
                std::move(journal), std::move(guardian)));
}

bool Lease::IsTaken(const Path& root) {
  const absl::StatusOr<Fd> lock = Open(root / kRunFolder / "lock", O_RDONLY);
  return lock.ok() && flock(lock->get(), LOCK_SH | LOCK_NB) != 0;
}

absl::Status Lease::RecoverPolicy(const Path& root) {
  if (VmWithBorrowedPolicy(root).empty() || IsTaken(root))
    return absl::OkStatus();
  return Acquire(root).status();
}

Lease::~Lease() { UndoOrComplain(root_, journal_); }

absl::Status Lease::Cover(const std::set<Path>& files) {
  FileValues recorded = old_values_;
  for (const Path& file : files) {
    if (recorded.contains(file)) continue;
    ASSIGN_OR_RETURN(recorded[file], ReadValue(file));
  }
  if (recorded != old_values_) RETURN_IF_ERROR(journal_.Write(recorded));
  old_values_ = std::move(recorded);
  for (const Path& file : covered_) {
    if (!files.contains(file))
      RETURN_IF_ERROR(PutBack(file, old_values_.at(file)));
  }
  covered_ = files;
  return absl::OkStatus();
}

}  // namespace pvslice::host
