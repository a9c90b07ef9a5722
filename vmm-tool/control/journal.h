// SPDX-License-Identifier: GPL-2.0-or-later
// The record of what a host's tunable files held before we changed them.
#ifndef PVSLICE_CONTROL_JOURNAL_H_
#define PVSLICE_CONTROL_JOURNAL_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice::host {

// Of the journals and their locks.
inline constexpr const char* kRunFolder = "run/pvslice";

// Makes the file of a lock in that folder. Exit code 77 without the right.
absl::StatusOr<Fd> OpenLock(const Path& path);

using FileValues = std::map<Path, std::string>;

// A tunable file's text, without the white space around it.
absl::StatusOr<std::string> ReadValue(const Path& file);

// Writes `value`, unless the file has it already or is gone.
absl::Status PutBack(const Path& file, const std::string& value);

// It is kept in a file and nowhere else, so any process can undo it. The caller
// keeps other writers away.
class Journal {
 public:
  // `root` is "/", or a made-up tree. A journal of another boot counts as
  // empty: a reboot resets the values.
  Journal(const Path& root, const char* name);

  absl::StatusOr<FileValues> Read() const;

  // When this returns, `old_values` are the journal, whatever becomes of us.
  absl::Status Write(const FileValues& old_values) const;

  // Puts every value back and empties the journal. A value that is refused
  // stays in it, and does not stop the others.
  absl::Status Undo() const;

 private:
  Path file_;
  std::string boot_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_JOURNAL_H_
