// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/workspace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/jobs.h"
#include "base/status.h"
#include "base/tree.h"

namespace pvslice {
namespace {

// Of each name. Small ones, such as images, come in many combinations.
constexpr size_t kFewestArtifactsKept = 6;
constexpr size_t kMostArtifactsKept = 32;
constexpr uintmax_t kMostBytesKept = uintmax_t{1} << 30;
constexpr absl::Duration kProgressEvery = absl::Seconds(20);

Path PathFromEnvironment(const char* name) {
  const char* value = getenv(name);
  return value != nullptr && *value != '\0' ? Resolved(value) : Path();
}

// Takes a shared lock on an artifact until this process ends, since its path
// may be opened at any time until then. False if there is no such artifact.
bool HoldArtifact(const Path& artifact) {
  static auto& mutex = *new std::mutex;
  static auto& held = *new std::map<Path, Fd>;
  absl::StatusOr<Fd> folder = Open(artifact, O_RDONLY | O_DIRECTORY);
  if (!folder.ok()) return Exists(artifact);
  // A file system that has no locks leaves it unprotected, but usable.
  while (flock(folder->get(), LOCK_SH) != 0 && errno == EINTR) {
  }
  // It may have been evicted between the opening and the lock.
  struct stat locked = {};
  struct stat named = {};
  if (fstat(folder->get(), &locked) != 0 ||
      stat(artifact.c_str(), &named) != 0 || locked.st_ino != named.st_ino) {
    return false;
  }
  const std::scoped_lock lock(mutex);
  held[artifact] = *std::move(folder);
  return true;
}

// The rename makes it vanish whole, however the removal ends.
void EvictUnlessHeld(const Path& artifact, const Path& scrap) {
  const absl::StatusOr<Fd> folder = Open(artifact, O_RDONLY);
  if (!folder.ok() ||
      (flock(folder->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) {
    return;
  }
  if (Rename(artifact, scrap).ok()) RemoveTree(scrap).IgnoreError();
}

uintmax_t BytesUnder(const Path& folder) {
  uintmax_t bytes = 0;
  for (const std::string& name :
       ListTree(folder).value_or(std::vector<std::string>())) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(folder / name, error);
    if (!error) bytes += size;
  }
  return bytes;
}

void KeepNewest(const Path& folder, const Path& scrap) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> entries;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder, ignored)) {
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uintmax_t bytes = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    bytes += BytesUnder(entries[i].second);
    if (i >= kMostArtifactsKept ||
        (i >= kFewestArtifactsKept && bytes > kMostBytesKept)) {
      EvictUnlessHeld(entries[i].second, scrap);
    }
  }
}

}  // namespace

absl::StatusOr<Workspace> Workspace::FromEnvironment(
    const std::string& flavour) {
  const Path prefix = OwnExecutable().parent_path().parent_path();
  Workspace workspace = {
      .data = Resolved(prefix / "share/pvslice"),
      .agent = prefix / "lib/pvslice/pvslice-agent",
      .load = prefix / "lib/pvslice/pvslice-load",
      .cache = PathFromEnvironment("PVSLICE_CACHE"),
      .linux_source = PathFromEnvironment("PVSLICE_LINUX_SOURCE"),
      .qemu_source = PathFromEnvironment("PVSLICE_QEMU_SOURCE"),
      .libvirt_source = PathFromEnvironment("PVSLICE_LIBVIRT_SOURCE"),
      .bochs_source = PathFromEnvironment("PVSLICE_BOCHS_SOURCE")};
  if (!Exists(workspace.data / "host-kvm")) {
    return Failed("the patch queues are not in ", workspace.data.string(),
                  "; pvslice must stay where it was built or installed");
  }
  const char* inherited = getenv("PVSLICE_LINUX");
  if (const std::string name =
          flavour.empty() && inherited != nullptr ? inherited : flavour;
      !name.empty()) {
    ASSIGN_OR_RETURN(workspace.flavour, FindFlavour(name));
  }
  if (!workspace.cache.empty()) return workspace;
  if (const Path xdg = PathFromEnvironment("XDG_CACHE_HOME"); !xdg.empty()) {
    workspace.cache = xdg / "pvslice";
  } else if (const Path home = PathFromEnvironment("HOME"); !home.empty()) {
    workspace.cache = home / ".cache/pvslice";
  } else {
    return BadInput("no folder for builds: set PVSLICE_CACHE or HOME");
  }
  return workspace;
}

Workspace Workspace::With(const Flavour& other) const {
  Workspace changed = *this;
  changed.flavour = other;
  if (other.series != flavour.series) changed.linux_source.clear();
  return changed;
}

absl::StatusOr<Fd> Workspace::Lock(const std::string& name) const {
  RETURN_IF_ERROR(MakeDirectories(cache / "locks"));
  ASSIGN_OR_RETURN(Fd fd, Open(cache / "locks" / name, O_RDWR | O_CREAT));
  for (bool told = false; flock(fd.get(), LOCK_EX | LOCK_NB) != 0;
       told = true) {
    if (errno != EWOULDBLOCK) return ErrnoFailed("cannot lock " + name);
    if (!told)
      std::cerr << "waiting for another pvslice to finish with " << name
                << "\n";
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(200)));
  }
  return fd;
}

absl::StatusOr<Path> Workspace::Artifact(
    const std::string& name, const std::string& target, const Digest& inputs,
    const std::function<absl::Status(const Path&)>& make) const {
  const Path folder = cache / "artifacts" / name;
  Path result = folder / inputs.hex();
  if (!HoldArtifact(result)) {
    // It would take hours, and be lost when the lab ends.
    if (InLab()) {
      if (!target.empty())
        return Failed("run `pvslice build ", target, "` outside the lab first");
      return Failed(
          "this command needs something that is not built yet, and the lab "
          "builds nothing; run it outside the lab first, with --lab if it "
          "starts guests");
    }
    ASSIGN_OR_RETURN(const Fd lock, Lock(name));
    if (!HoldArtifact(result)) {
      const Path partial = folder / "partial";
      RETURN_IF_ERROR(RemoveTree(partial));
      RETURN_IF_ERROR(MakeDirectories(partial));
      RETURN_IF_ERROR(make(partial));
      RETURN_IF_ERROR(Rename(partial, result));
      HoldArtifact(result);
      KeepNewest(folder, partial);
    }
  }
  utimensat(AT_FDCWD, result.c_str(), nullptr, 0);
  return result;
}

absl::Status Workspace::Step(const std::string& title, ProcessSpec spec) const {
  RETURN_IF_ERROR(MakeDirectories(cache / "logs"));
  const Path log_path =
      cache / "logs" /
      (absl::StrReplaceAll(title, {{" ", "-"}, {"/", "-"}}) + ".log");
  ASSIGN_OR_RETURN(const Fd log, Open(log_path, O_WRONLY | O_CREAT | O_TRUNC));
  spec.output = spec.error = log.get();
  std::cerr << title << "\n";
  const absl::Duration start = MonotonicNow();
  ASSIGN_OR_RETURN(Process process, Process::Start(spec));
  absl::StatusOr<int> exit_status;
  while (absl::IsDeadlineExceeded(
      (exit_status = process.Wait(kProgressEvery)).status())) {
    std::cerr
        << "  " << absl::Trunc(MonotonicNow() - start, absl::Seconds(1)) << "  "
        << absl::StripAsciiWhitespace(TailOfFile(log_path, 1)).substr(0, 68)
        << "\n";
  }
  RETURN_IF_ERROR(exit_status.status());
  if (*exit_status == 0) return absl::OkStatus();
  std::error_code error;
  // On a full disk the log cannot say why.
  const bool full =
      std::filesystem::space(cache, error).available < (16 << 20) && !error;
  return Failed(title, " failed", full ? ": the disk is full" : "",
                "; the end of ", log_path.string(), ":\n",
                TailOfFile(log_path, 30));
}

void Workspace::UseCompilerCache(const Path& base, ProcessSpec* spec) const {
  spec->environment["CCACHE_DIR"] = cache / "ccache";
  spec->environment["CCACHE_BASEDIR"] = base;
  spec->environment["CCACHE_NOHASHDIR"] = "1";
  // Saves a run of the preprocessor on every miss.
  spec->environment["CCACHE_DEPEND"] = "1";
}

std::string JobsFlag() { return absl::StrCat("-j", ParallelJobs()); }

}  // namespace pvslice
