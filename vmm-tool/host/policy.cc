// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/policy.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "host/capabilities.h"

namespace pvslice::host {
namespace {

constexpr const char* kDefaultFile = "sys/module/kvm/parameters/default_policy";

std::string PolicyFile(int pid) {
  return absl::StrCat("proc/", pid, "/sched_slice");
}

// Unlike WriteFile(), it creates nothing, and tells the refusals apart.
absl::Status WritePolicy(const Path& file, const std::string& value) {
  const Fd fd(open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (fd.valid() &&
      write(fd.get(), value.data(), value.size()) == std::ssize(value))
    return absl::OkStatus();
  const int error = errno;
  absl::Status failure =
      ErrnoFailed(absl::StrCat("cannot write ", value, " to ", file.string()));
  if (error == EACCES || error == EPERM || error == EROFS)
    return CannotRunHere(failure.message(),
                         "; run as root, on the host itself");
  if (error == EINVAL)
    return CannotRunHere(failure.message(),
                         "; this kernel lacks one of those mechanisms");
  return failure;
}

}  // namespace

std::vector<std::string> MechanismNames(Mechanisms mask) {
  std::vector<std::string> names;
  for (const Mechanism& mechanism : kMechanisms) {
    if ((mask & mechanism.bit) != 0) names.emplace_back(mechanism.name);
  }
  return names;
}

Mechanisms SwitchedOn(const SystemFiles& files) {
  Mechanisms on = 0;
  for (const Mechanism& mechanism : kMechanisms) {
    if (KvmSwitch(files, mechanism.host_switch) == true) on |= mechanism.bit;
  }
  return (on & kRankedYield) != 0 ? on : on & kSlice;
}

Mechanisms Effective(Mechanisms wanted, Mechanisms switched_on) {
  const Mechanisms on = wanted & switched_on;
  return (on & kRankedYield) != 0 ? on : on & ~kNeedRankedYield;
}

absl::StatusOr<Mechanisms> ReadDefaultPolicy(const SystemFiles& files) {
  if (const std::optional<uint64_t> mask = files.Number(kDefaultFile))
    return static_cast<Mechanisms>(*mask);
  if (files.Has(kDefaultFile))
    return CannotRunHere("cannot read a number from /", kDefaultFile);
  if (!files.Has("sys/module/kvm"))
    return CannotRunHere("KVM is not loaded; load kvm_intel or kvm_amd");
  if (KvmSwitch(files, "slice_ns").has_value()) {
    return CannotRunHere(
        "this kernel has an older set of our patches, with no policy for each "
        "VM; install a newer one, or use the switches of the whole host in "
        "/sys/module/kvm/parameters");
  }
  return CannotRunHere(
      "policies need a host kernel with our patches; `pvslice build "
      "kernel-deb` makes one");
}

std::optional<VmPolicy> ReadVmPolicy(const SystemFiles& files, int pid) {
  const std::string text = files.Line(PolicyFile(pid));
  const std::vector<absl::string_view> words = Words(text);
  VmPolicy policy;
  if (words.size() < 4 || words[0] != "policy" || words[2] != "effective" ||
      !absl::SimpleHexAtoi(words[3], &policy.effective) ||
      (words[1] != "default" &&
       !absl::SimpleHexAtoi(words[1], &policy.own.emplace())))
    return std::nullopt;
  return policy;
}

absl::Status WriteDefaultPolicy(const Path& root, Mechanisms mask) {
  return WritePolicy(root / kDefaultFile, absl::StrCat(mask));
}

absl::Status WriteVmPolicy(const Path& root, int pid,
                           std::optional<Mechanisms> own) {
  return WritePolicy(root / PolicyFile(pid),
                     own ? absl::StrCat(*own) : "default");
}

absl::Status AllowEveryMechanism(int pid, const Path& root) {
  if (!Exists(root / PolicyFile(pid))) return absl::OkStatus();
  return WriteVmPolicy(root, pid, kAllMechanisms);
}

}  // namespace pvslice::host
