// SPDX-License-Identifier: GPL-2.0-or-later
// The sole right to change a host's tunable files, and the duty to put them
// back.
#ifndef PVSLICE_CONTROL_LEASE_H_
#define PVSLICE_CONTROL_LEASE_H_

#include <memory>
#include <set>
#include <utility>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "control/guardian.h"
#include "control/journal.h"

namespace pvslice::host {

// The old values are put back by the first of these that can: the destructor; a
// guardian, when this process dies; the next Acquire(), if the guardian died
// too. They also return a borrowed policy, and remove the ftrace instances that
// a dead holder left running.
class Lease {
 public:
  // `root` is "/", or a made-up tree. Exit code 77 while another has the lease.
  static absl::StatusOr<std::unique_ptr<Lease>> Acquire(const Path& root);
  // Whether some process has it now.
  static bool IsTaken(const Path& root);

  // Returns the policy that a holder borrowed, if both it and its guardian have
  // died.
  static absl::Status RecoverPolicy(const Path& root);

  Lease(const Lease&) = delete;
  ~Lease();

  // Records the present value of each file that is new to the journal, and puts
  // back the files of the previous call that are not among these. Only then may
  // the caller write to `files`.
  absl::Status Cover(const std::set<Path>& files);

 private:
  Lease(Path root, Fd holder_lock, Fd journal_lock, Journal journal,
        Guardian guardian)
      : root_(std::move(root)),
        holder_lock_(std::move(holder_lock)),
        journal_lock_(std::move(journal_lock)),
        journal_(std::move(journal)),
        guardian_(std::move(guardian)) {}

  Path root_;
  // Free as soon as we die, so a rival that finds it taken need not wait.
  Fd holder_lock_;
  // Shared with the guardian, so a successor waits until that has finished.
  Fd journal_lock_;
  Journal journal_;
  Guardian guardian_;
  FileValues old_values_;  // What the journal holds.
  std::set<Path> covered_;
};

// Begins the name of each ftrace instance that the holder of a lease makes.
inline constexpr const char* kTraceInstancePrefix = "pvslice-";

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_LEASE_H_
