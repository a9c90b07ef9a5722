// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/own_root.h"

#include <sys/mount.h>
#include <unistd.h>

#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/status.h"

namespace pvslice {
namespace {

constexpr const char* kOwnInitrd = "/initrd";
constexpr const char* kOwnDisk = "/disk";

absl::Status ShareSystemFolders(const Path& root) {
  for (const char* name : {"proc", "sys", "dev"}) {
    RETURN_IF_ERROR(MakeDirectories(root / name));
    if (mount((Path("/") / name).c_str(), (root / name).c_str(), nullptr,
              MS_BIND | MS_REC, nullptr) != 0) {
      return ErrnoFailed(
          absl::StrCat("mounting /", name, " in ", root.string()));
    }
  }
  return MakeDirectories(root / "tmp");
}

// Whatever the initrd lacks, BusyBox supplies from the end of the PATH.
absl::Status LendBusyBox() {
  const Path root = kOwnInitrd;
  const Path busybox = "/.pvslice/bin/busybox";
  const Path applets = "/.pvslice/applets";
  RETURN_IF_ERROR(MakeDirectories(root / applets.relative_path()));
  setenv("PATH", absl::StrCat(getenv("PATH"), ":", applets.string()).c_str(),
         1);
  // For scripts. Both fail harmlessly if the initrd has its own.
  std::error_code ignored;
  std::filesystem::create_directory(root / "bin", ignored);
  std::filesystem::create_symlink(busybox, root / "bin/sh", ignored);
  return OutputOf({.argv = {busybox, "--install", "-s", applets},
                   .prepare = [] { return EnterRoot(kOwnInitrd); }})
      .status();
}

absl::StatusOr<std::set<Path>> Partitions() {
  for (int tries = 0; !Exists("/sys/block/vda"); ++tries) {
    if (tries == 100)
      return Failed(
          "the kernel sees no disk; it needs virtio_pci and virtio_blk, built "
          "in or in the initrd");
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(50)));
  }
  if (const auto named = KernelParameter("root");
      named && named->starts_with("/dev/"))
    return std::set<Path>{*named};
  std::set<Path> devices;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator("/dev", ignored)) {
    if (entry.path().string().starts_with("/dev/vda")) devices.insert(entry);
  }
  return devices;
}

absl::Status MountDisk() {
  ASSIGN_OR_RETURN(const std::set<Path> devices, Partitions());
  RETURN_IF_ERROR(MakeDirectories(kOwnDisk));
  const std::string flags = KernelParameter("rootflags").value_or("");
  std::vector<std::string> tried;
  for (const Path& device : devices) {
    tried.push_back(device);
    for (const char* type : {"ext4", "xfs", "btrfs"}) {
      if (mount(device.c_str(), kOwnDisk, type, MS_SILENT, flags.c_str()) != 0)
        continue;
      // /boot and the like have neither.
      if (Exists(Path(kOwnDisk) / "usr") || Exists(Path(kOwnDisk) / "bin"))
        return ShareSystemFolders(kOwnDisk);
      umount(kOwnDisk);
    }
  }
  return Failed(
      "the disk has no file system with /usr or /bin that this kernel can "
      "mount as ext4, xfs or btrfs; tried ",
      absl::StrJoin(tried, ", "));
}

}  // namespace

std::optional<std::string> KernelParameter(const std::string& name) {
  const std::string line = ReadFile("/proc/cmdline").value_or("");
  std::optional<std::string> value;
  for (absl::string_view word : absl::StrSplit(line, absl::ByAnyChar(" \n"))) {
    if (absl::ConsumePrefix(&word, name) &&
        (word.empty() || absl::ConsumePrefix(&word, "=")))
      value = std::string(word);
  }
  return value;
}

absl::Status MountOwnRoot() {
  const bool disk = KernelParameter("pvslice.disk").has_value();
  if (Exists(kOwnInitrd)) {
    RETURN_IF_ERROR(ShareSystemFolders(kOwnInitrd));
    RETURN_IF_ERROR(LendBusyBox());
    if (disk)
      LoadOwnDrivers(
          {"virtio_pci", "virtio_blk", "crc32c", "ext4", "xfs", "btrfs"});
  }
  return disk ? MountDisk() : absl::OkStatus();
}

void LoadOwnDrivers(const std::vector<std::string>& modules) {
  for (const char* root : {kOwnInitrd, kOwnDisk}) {
    if (!Exists(root)) continue;
    for (const std::string& module : modules) {
      Capture({.argv = {"modprobe", module},
               .prepare = [&] { return EnterRoot(root); }})
          .IgnoreError();
    }
  }
}

Path OwnRoot() {
  for (const char* root : {kOwnDisk, kOwnInitrd}) {
    if (Exists(root)) return root;
  }
  return {};
}

bool EnterRoot(const Path& root) {
  return root.empty() || (chroot(root.c_str()) == 0 && chdir("/") == 0);
}

}  // namespace pvslice
