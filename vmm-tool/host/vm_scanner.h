// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the guests among a host's processes, and their vCPU threads.
#ifndef PVSLICE_HOST_VM_SCANNER_H_
#define PVSLICE_HOST_VM_SCANNER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/cpu_controller.h"
#include "host/manager.h"
#include "host/qemu_settings.h"
#include "host/system_files.h"

namespace pvslice::host {

inline constexpr const char* kKvmDebugFolder = "sys/kernel/debug/kvm";

struct VcpuThread {
  int tid = 0;
  std::string name;  // "3", or "tid4711" where only guest time gives it away.
  std::string task;  // "proc/4700/task/4711".
  std::vector<std::string> cgroups;  // Its own first.
};

struct VmProcess {
  int pid = 0;
  uint64_t start_ticks = 0;  // Tells it from a later process of that pid.
  std::string name;
  Identity identity;
  std::optional<QemuSettings> qemu;
  std::vector<VcpuThread> vcpus;  // None if QEMU emulates it, without KVM.
  // By cgroup, over its vCPUs and its main thread.
  std::map<std::string, CpuSetting> quotas;
  std::string stats_folder;  // In debugfs; empty if hidden.

  // "PID/START", which no other process of this boot has.
  std::string key() const;

  // Whether it is known not to offer its guest slice extension.
  bool LacksPvSlice() const {
    return qemu && qemu->unread_file.empty() && !qemu->OffersPvSlice();
  }
};

// Remembers what it has seen, so that a further scan reads little more than the
// lists of processes and of each VM's threads.
class VmScanner {
 public:
  // What a further scan must not be late with.
  enum class Follow {
    kVcpus,   // Each VM's threads.
    kNewVms,  // For frequent scans. An old VM is read again at every 60th.
  };

  explicit VmScanner(const SystemFiles& files, Follow follow = Follow::kVcpus)
      : files_(files), follow_(follow), mounts_(FindCgroupMounts(files)) {}

  // The KVM guests, by rising pid. The pointers last until the next scan.
  std::vector<const VmProcess*> Scan();
  // The other guests that the last scan found.
  std::vector<const VmProcess*> Emulated() const;

 private:
  // In debugfs, by the ID of the thread that created the VM.
  using StatsFolders = std::map<int, std::string>;
  struct Seen {
    int scans = 0;
    uint64_t start_ticks = 0;
    bool may_be_vm = false;
    std::vector<int> threads;
    std::string stats_folder;
    std::optional<VmProcess> vm;
  };

  bool MayHaveChanged(int pid, const Seen& seen, double uptime) const;
  void Examine(int pid, const StatsFolders& folders, Seen& seen);
  void ReadCgroups(VmProcess& vm);

  const SystemFiles& files_;
  Follow follow_;
  CgroupMounts mounts_;
  std::map<int, Seen> seen_;
  // What this scan has read, since VMs have ancestors in common.
  std::map<std::string, std::optional<CpuSetting>> quotas_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_VM_SCANNER_H_
