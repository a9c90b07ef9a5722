// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/patched_kernel.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "host/vm_usage.h"

namespace pvslice::host {
namespace {

constexpr const char* kDefaultFile = "sys/module/kvm/parameters/default_policy";
constexpr const char* kUsualGrantNs = "50000";

std::string FileOf(const Mechanism& mechanism) {
  return absl::StrCat("sys/module/kvm/parameters/", mechanism.host_switch);
}

std::string ChoiceFile(int pid) {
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

class PatchedKernel : public BackEnd {
 public:
  explicit PatchedKernel(SystemFiles files) : files_(std::move(files)) {}

  const char* name() const override { return "kernel"; }

  // Each patch of the queue brings the switch of its mechanism.
  Mechanisms Supported() const override {
    Mechanisms supported = 0;
    for (const Mechanism& mechanism : kMechanisms) {
      if (files_.Has(FileOf(mechanism))) supported |= mechanism.bit;
    }
    return supported;
  }

  Mechanisms SwitchedOn() const override {
    Mechanisms on = 0;
    for (const Mechanism& mechanism : kMechanisms) {
      if (files_.Switch(FileOf(mechanism)) == true) on |= mechanism.bit;
    }
    return (on & kRankedYield) != 0 ? on : on & kSlice;
  }

  Parameters SwitchesFor(Mechanisms on) const override {
    Parameters switches;
    for (const Mechanism& mechanism : kMechanisms) {
      const std::optional<bool> now = files_.Switch(FileOf(mechanism));
      if (!now) continue;
      const bool wanted = (on & mechanism.bit) != 0;
      std::string& value = switches[mechanism.host_switch];
      if (mechanism.bit != kSlice) {
        value = wanted ? "Y" : "N";
      } else if (!wanted) {
        value = "0";
      } else {
        // The switch is also a grant's length, which stays the host's own.
        value = *now ? files_.Line(FileOf(mechanism)) : kUsualGrantNs;
      }
    }
    return switches;
  }

  // The patches are in the fair class, from which sched_ext takes the VMs.
  std::optional<std::string> DisplacedBy() const override {
    return SchedExtScheduler(files_);
  }

  absl::StatusOr<Mechanisms> Default() const override {
    if (const std::optional<uint64_t> mask = files_.Number(kDefaultFile))
      return static_cast<Mechanisms>(*mask);
    return CannotRunHere("cannot read a number from /", kDefaultFile);
  }

  absl::Status SetDefault(Mechanisms policy) const override {
    return WritePolicy(files_.root() / kDefaultFile, absl::StrCat(policy));
  }

  std::optional<VmPolicy> PolicyOf(int pid) const override {
    const std::string text = files_.Line(ChoiceFile(pid));
    const std::vector<absl::string_view> words = Words(text);
    VmPolicy policy;
    if (words.size() < 4 || words[0] != "policy" || words[2] != "effective" ||
        !absl::SimpleHexAtoi(words[3], &policy.effective) ||
        (words[1] != "default" &&
         !absl::SimpleHexAtoi(words[1], &policy.own.emplace())))
      return std::nullopt;
    return policy;
  }

  absl::Status Choose(int pid, std::optional<Mechanisms> own) const override {
    return WritePolicy(files_.root() / ChoiceFile(pid),
                       own ? absl::StrCat(*own) : "default");
  }

  Counters CountersOf(const VmProcess& vm,
                      const std::vector<std::string>& names) const override {
    return ReadKvmCounters(files_, vm, names);
  }

 private:
  SystemFiles files_;
};

}  // namespace

BackEndPtr FindPatchedKernel(const Path& root) {
  absl::StatusOr<SystemFiles> files = SystemFiles::Open(root);
  if (!files.ok()) return nullptr;
  const BackEndPtr kernel = std::make_shared<PatchedKernel>(*std::move(files));
  return kernel->Supported() != 0 ? kernel : nullptr;
}

std::optional<std::string> SchedExtScheduler(const SystemFiles& files) {
  if (files.Line("sys/kernel/sched_ext/state") != "enabled")
    return std::nullopt;
  return files.Text("sys/kernel/sched_ext/root/ops");
}

}  // namespace pvslice::host
