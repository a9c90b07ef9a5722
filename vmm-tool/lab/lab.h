// SPDX-License-Identifier: GPL-2.0-or-later
// The lab: an emulated host on which the real patched KVM runs.
#ifndef PVSLICE_LAB_LAB_H_
#define PVSLICE_LAB_LAB_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "build/workspace.h"
#include "vm/spec.h"

namespace pvslice {

struct LabOptions {
  bool intel = false;     // Bochs plays an Intel host, and not QEMU an AMD one.
  bool parallel = false;  // A thread for each CPU, in place of lockstep.
  int cpus = 4;
  bool smt = false;  // CPUs 0 and 1 are threads of one core, and so on.
  int memory_mib = 2048;
  double speed = 2.4;  // Billions of instructions a second, for each CPU.
  // docs/lab.md gives the sources of these two.
  int exit_cost_ns = 570;
  int switch_cost_ns = 5000;
  int quantum = 2000;  // Instructions in a CPU's turn.
  int pause_cost = 10;
  bool kernel_pause_only = false;  // As on Intel, user mode causes no exits.
  // In parallel mode: the host's clocks run this many times slower than ours.
  int slowdown = 1;
  // The kind of kernel that the host runs, if not the workspace's.
  std::optional<Flavour::Kind> kernel;
  bool libvirt = false;  // The patched libvirtd runs on the host.
  std::string append;
  // Writable. The rest of this machine's files are seen, but changes to them
  // stay in the lab.
  std::vector<Path> shares;
  Path console_log;

  absl::Status Validate() const;
  Flavour HostFlavour(const Workspace& workspace) const {
    return {workspace.flavour.series, kernel.value_or(workspace.flavour.kind)};
  }
  // For the results: "lab-lockstep", "lab-parallel" or "lab-intel".
  std::string accelerator() const {
    if (intel) return "lab-intel";
    return parallel ? "lab-parallel" : "lab-lockstep";
  }
};

// VmSpec::emulation for the lab's AMD host, and VmSpec::append for either.
std::vector<std::string> LabMachine(const LabOptions& options);
std::string LabKernelArguments(const LabOptions& options);

// Runs `argv` on the lab's host, in our working directory, and returns its exit
// status; with no `argv`, a shell. `interactive` gives it our terminal.
absl::StatusOr<int> RunInLab(const Workspace& workspace,
                             const LabOptions& options,
                             const std::vector<std::string>& argv,
                             bool interactive);

}  // namespace pvslice

#endif  // PVSLICE_LAB_LAB_H_
