// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/ascii.h"
#include "base/json_lines.h"
#include "base/status.h"
#include "base/tree.h"

namespace pvslice::host {

absl::StatusOr<std::string> ReadValue(const Path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::Status PutBack(const Path& file, const std::string& value) {
  // A module that was unloaded took its parameters with it, and a read-only
  // file is recorded before we learn that it is one.
  if (!Exists(file) || ReadValue(file).value_or("") == value)
    return absl::OkStatus();
  return WithContext(WriteFile(file, value), "cannot put back " + value);
}

// Only its owner may open it, because whoever can open it can lock it.
absl::StatusOr<Fd> OpenLock(const Path& path) {
  mkdir(path.parent_path().c_str(), 0755);
  const int cause = errno;
  Fd fd(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (fd.valid()) return fd;
  if (errno == ENOENT) errno = cause;
  return CannotRunHere(ErrnoFailed("cannot open " + path.string()).message(),
                       "; run as root");
}

Journal::Journal(const Path& root, const char* name)
    : file_(root / kRunFolder / name),
      boot_(ReadValue(root / "proc/sys/kernel/random/boot_id").value_or("")) {}

absl::StatusOr<FileValues> Journal::Read() const {
  FileValues old_values;
  if (!Exists(file_)) return old_values;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file_));
  try {
    const Json journal = Json::parse(text);
    if (journal.at("boot") != boot_) return old_values;
    for (const auto& [path, value] :
         journal.at("old_values").get<std::map<std::string, std::string>>()) {
      old_values[path] = value;
    }
  } catch (const Json::exception&) {
    return CannotRunHere(file_.string(),
                         " is damaged, so the host's switches may be as an "
                         "earlier run left them; check them, then remove it");
  }
  return old_values;
}

absl::Status Journal::Write(const FileValues& old_values) const {
  if (old_values.empty()) return RemoveTree(file_);
  std::string text;
  try {
    Json journal = {{"boot", boot_}};
    for (const auto& [path, value] : old_values)
      journal["old_values"][path.string()] = value;
    text = journal.dump(1) + "\n";
  } catch (const Json::exception& error) {
    return Failed("cannot record the old values: ", error.what());
  }
  const Path partial = file_.string() + ".part";
  ASSIGN_OR_RETURN(const Fd fd, Open(partial, O_WRONLY | O_CREAT | O_TRUNC));
  RETURN_IF_ERROR(WithContext(WriteAll(fd.get(), text), partial.string()));
  if (fsync(fd.get()) != 0)
    return ErrnoFailed("cannot write " + partial.string());
  return Rename(partial, file_);
}

absl::Status Journal::Undo() const {
  ASSIGN_OR_RETURN(const FileValues old_values, Read());
  FileValues left;
  std::string why;
  for (const auto& [path, value] : old_values) {
    if (const absl::Status status = PutBack(path, value); !status.ok()) {
      left[path] = value;
      absl::StrAppend(&why, status.message(), "\n");
    }
  }
  RETURN_IF_ERROR(Write(left));
  if (left.empty()) return absl::OkStatus();
  return CannotRunHere(why, "The next run tries again; to give up, remove ",
                       file_.string());
}

}  // namespace pvslice::host
