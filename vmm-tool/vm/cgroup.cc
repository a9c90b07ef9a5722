// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/cgroup.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace pvslice {
namespace {

constexpr const char* kMount = "/sys/fs/cgroup";
constexpr const char* kPrefix = "pvslice-";

void RemoveOrphans() {
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(kMount, ignored)) {
    const std::string name = entry.path().filename();
    absl::string_view number = name;
    pid_t owner = 0;
    if (!absl::ConsumePrefix(&number, kPrefix) ||
        !absl::SimpleAtoi(number, &owner) ||
        (owner != getpid() && (kill(owner, 0) == 0 || errno != ESRCH))) {
      continue;
    }
    // The kernel refuses to remove a group that still has a process.
    for (const auto& child :
         std::filesystem::directory_iterator(entry, ignored)) {
      rmdir(child.path().c_str());
    }
    rmdir(entry.path().c_str());
  }
}

}  // namespace

absl::StatusOr<Cgroup> Cgroup::CreateRoot() {
  RemoveOrphans();
  const Path mount = kMount;
  if (!Exists(mount / "cgroup.controllers")) {
    return CannotRunHere(kMount,
                         " is not cgroup v2, which a run needs; or use --lab");
  }
  if (const absl::Status status =
          WriteFile(mount / "cgroup.subtree_control", "+cpu");
      !status.ok()) {
    return CannotRunHere("cannot turn on the CPU controller (",
                         status.message(), "); run as root, or use --lab");
  }
  const Path path = mount / absl::StrCat(kPrefix, getpid());
  if (mkdir(path.c_str(), 0755) != 0)
    return ErrnoFailed("cannot create " + path.string());
  Cgroup root(path);
  RETURN_IF_ERROR(WriteFile(path / "cgroup.subtree_control", "+cpu"));
  return root;
}

absl::StatusOr<Cgroup> Cgroup::OfLibvirtDomain(pid_t qemu) {
  ASSIGN_OR_RETURN(const std::string text,
                   ReadFile(absl::StrCat("/proc/", qemu, "/cgroup")));
  absl::string_view group = text;
  if (!absl::ConsumePrefix(&group, "0::") ||
      !absl::ConsumeSuffix(&group, "/emulator\n")) {
    return CannotRunHere(
        "libvirt gave the guest no cgroup of its own; see cgroup_controllers "
        "in its qemu.conf");
  }
  // Under systemd, the weight that counts is the scope's.
  return Cgroup(absl::StrCat(kMount, absl::StripSuffix(group, "/libvirt")),
                false);
}

Cgroup::~Cgroup() {
  if (!ours_) return;
  // The kernel threads of a VM leave shortly after its QEMU has been reaped.
  for (int tries = 0;
       rmdir(path_.c_str()) != 0 && errno == EBUSY && tries < 200; ++tries) {
    usleep(10000);
  }
}

absl::StatusOr<Cgroup> Cgroup::CreateChild(const std::string& name) const {
  const Path path = path_ / name;
  if (mkdir(path.c_str(), 0755) != 0)
    return ErrnoFailed("cannot create " + path.string());
  return Cgroup(path);
}

absl::Status Cgroup::SetLimits(int weight, double quota, bool idle) const {
  // Short, so that a sample of a fraction of a second covers many periods.
  constexpr int kPeriodUs = 20000;
  // First, because the kernel refuses a weight for an idle group.
  if (Exists(path_ / "cpu.idle")) {
    RETURN_IF_ERROR(WriteFile(path_ / "cpu.idle", idle ? "1" : "0"));
  } else if (idle) {
    return CannotRunHere(
        "idle_priority needs Linux 5.15 or later on the host; or add --lab");
  }
  if (!idle)
    RETURN_IF_ERROR(WriteFile(path_ / "cpu.weight", absl::StrCat(weight)));
  return WriteFile(
      path_ / "cpu.max",
      absl::StrCat(quota > 0
                       ? absl::StrCat(static_cast<int64_t>(quota * kPeriodUs))
                       : "max",
                   " ", kPeriodUs));
}

absl::StatusOr<absl::Duration> Cgroup::CpuTime() const {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path_ / "cpu.stat"));
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    int64_t used = 0;
    if (absl::ConsumePrefix(&line, "usage_usec ") &&
        absl::SimpleAtoi(line, &used)) {
      return absl::Microseconds(used);
    }
  }
  return Failed(path_.string(), "/cpu.stat has no usage_usec");
}

}  // namespace pvslice
