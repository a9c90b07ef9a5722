// SPDX-License-Identifier: GPL-2.0-or-later
// A running QEMU and the agent inside it. A Vm that goes out of scope is gone.
#ifndef PVSLICE_VM_VM_H_
#define PVSLICE_VM_VM_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json_lines.h"
#include "protocol/peer.h"
#include "vm/machine.h"
#include "vm/spec.h"

namespace pvslice {

struct GuestCommand {
  std::vector<std::string> argv;
  Path root;  // To chroot into. If empty, the user's disk or initrd, if any.
  Path directory;  // Inside that.
  std::map<std::string, std::string> environment;
  bool on_console = false;  // Otherwise its output becomes ours.
  absl::Duration limit = absl::InfiniteDuration();
};

// Every error quotes the end of the console, and names the log.
class Vm : public Peer {
 public:
  // Starts QEMU with the vCPUs stopped.
  static absl::StatusOr<std::unique_ptr<Vm>> Create(const VmSpec& spec);

  // Runs the guest until its agent speaks, and returns the agent's greeting.
  absl::StatusOr<event::Ready> Boot();

  absl::StatusOr<Json> Qmp(const std::string& command,
                           const Json& arguments = Json::object());
  absl::Status Pause() { return Explain(machine_->SetPaused(true)); }
  absl::Status Resume() { return Explain(machine_->SetPaused(false)); }

  // Puts vCPU i on the i-th of `cpus`, wrapping round, or every vCPU on all.
  absl::Status PlaceVcpus(const std::vector<int>& cpus, bool pinned);

  // The command's exit status. A guest that is silent for `patience` has hung:
  // the agent speaks up every few seconds.
  absl::StatusOr<int> Run(const GuestCommand& command, absl::Duration patience);

  const VmSpec& spec() const { return spec_; }
  pid_t pid() const { return machine_->pid(); }
  const std::vector<pid_t>& vcpu_threads() const { return vcpu_threads_; }

 private:
  Vm(VmSpec spec, std::unique_ptr<Machine> machine, Fd agent);

  absl::Status Explain(const absl::Status& status) override;

  VmSpec spec_;
  std::unique_ptr<Machine> machine_;

  std::vector<pid_t> vcpu_threads_;
};

// Adds the part of a console that says why, and the name of its log.
absl::Status WithConsole(const absl::Status& status, const Path& log);

// Exit code 77, naming --lab, unless /dev/kvm can be used.
absl::Status CheckKvm();

}  // namespace pvslice

#endif  // PVSLICE_VM_VM_H_
