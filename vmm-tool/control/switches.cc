// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/switches.h"

#include <iostream>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/status.h"
#include "control/bpf_scheduler.h"
#include "control/live_tuning.h"
#include "control/patched_kernel.h"
#include "control/stop.h"

namespace pvslice::host {
namespace {

// Why base_slice_ns cannot be read, and what would help.
std::string DebugfsTrouble(const Path& file) {
  const Path debugfs = file.parent_path().parent_path();
  std::error_code error;
  const bool empty = std::filesystem::is_empty(debugfs, error);
  if (error == std::errc::permission_denied) return "run as root";
  if (error) return "this kernel has no debugfs";
  if (empty) {
    return absl::StrCat("debugfs is not mounted: run `mount -t debugfs none ",
                        debugfs.string(), "`");
  }
  if (!Exists(file))
    return "it needs Linux 6.6 or later, and before 6.15 CONFIG_SCHED_DEBUG";
  return "kernel lockdown, which Secure Boot turns on, forbids debugfs";
}

}  // namespace

Path SwitchFile(const std::string& name, const Path& root) {
  return root /
         (name == kBaseSlice ? "sys/kernel/debug/sched"
                             : "sys/module/kvm/parameters") /
         name;
}

absl::Status CheckHostSwitch(const std::string& name, const Path& root) {
  const Path file = SwitchFile(name, root);
  const absl::Status status = ReadFile(file).status();
  if (status.ok()) return absl::OkStatus();
  if (name != kBaseSlice)
    return BadInput("the kvm module has no parameter ", name);
  return CannotRunHere("the switch ", name, " is in debugfs (",
                       status.message(), "); ", DebugfsTrouble(file));
}

absl::StatusOr<HostSwitches> HostSwitches::Acquire(const Path& root) {
  absl::StatusOr<std::unique_ptr<Lease>> acquired = Lease::Acquire(root);
  if (absl::IsUnavailable(acquired.status()))
    return CannotRunHere(acquired.status().message(), ", or add --lab");
  ASSIGN_OR_RETURN(std::unique_ptr<Lease> lease, std::move(acquired));
  if (FindBpfScheduler(root)) {
    return CannotRunHere(
        "our scheduler is running, so no variant would be what its name says; "
        "run `systemctl stop pvslice-scheduler`, or add --lab");
  }
  if (HostIsTuned(root)) {
    std::cerr << "warning: every variant starts from the settings of pvslice "
                 "tune; --undo restores this host's own\n";
  }
  return HostSwitches(root, std::move(lease));
}

HostSwitches::HostSwitches(Path root, std::unique_ptr<Lease> lease)
    : root_(std::move(root)),
      lease_(std::move(lease)),
      back_end_(FindPatchedKernel(root_)) {
  if (back_end_) all_on_ = back_end_->SwitchesFor(kAllMechanisms);
}

absl::Status HostSwitches::Apply(Mechanisms on, const Parameters& more) {
  if (const Mechanisms lacking = on & ~(back_end_ ? back_end_->Supported() : 0);
      lacking != 0) {
    return CannotRunHere("this host lacks ",
                         absl::StrJoin(MechanismNames(lacking), ", "),
                         "; install a kernel with our patches, or add --lab to "
                         "use an emulated one");
  }
  if (on != 0 && SwitchesAreStopped(root_)) {
    return CannotRunHere(
        "this would turn mechanisms on for every VM of a host that is stopped; "
        "run `pvslice policy --resume`, or add --lab");
  }
  Parameters wanted = more;
  if (back_end_) {
    const Parameters all_off = back_end_->SwitchesFor(0);
    for (const auto& [name, value] : back_end_->SwitchesFor(on))
      wanted.emplace(name, value == all_off.at(name) ? value : all_on_[name]);
  }
  std::set<Path> files;
  for (const auto& [name, value] : wanted) {
    const absl::Status usable = CheckHostSwitch(name, root_);
    if (absl::IsUnavailable(usable))
      return CannotRunHere(usable.message(), "; or add --lab");
    RETURN_IF_ERROR(usable);
    files.insert(SwitchFile(name, root_));
  }
  RETURN_IF_ERROR(lease_->Cover(files));
  for (const auto& [name, value] : wanted) {
    const absl::Status status = WriteFile(SwitchFile(name, root_), value);
    if (status.ok()) continue;
    return BadInput(name == kBaseSlice ? "the scheduler" : "the kvm module",
                    " refuses ", name, "=", value, " (", status.message(), ")");
  }
  return absl::OkStatus();
}

}  // namespace pvslice::host
