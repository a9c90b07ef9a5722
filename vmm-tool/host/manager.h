// SPDX-License-Identifier: GPL-2.0-or-later
// Who started a VM, what they call it, and how their operator changes it.
#ifndef PVSLICE_HOST_MANAGER_H_
#define PVSLICE_HOST_MANAGER_H_

#include <optional>
#include <string>
#include <vector>

#include "host/qemu_settings.h"

namespace pvslice::host {

enum class Manager {
  kNone,
  kLibvirt,
  kProxmox,
  kOpenStack,
  kKubeVirt,
  kIncus,
  kLxd,
  kFirecracker,
  kCloudHypervisor,
  kPod,  // Kata, or any other VMM that the kubelet runs without KubeVirt.
};

struct Identity {
  Manager manager = Manager::kNone;
  std::string name;  // Empty if it has none.
  std::string id;    // What the manager's commands take.
  std::string uuid;
  std::string scope;  // KubeVirt's namespace, or the UID of another pod.
};

// `cgroup` is the text of the process's cgroup file.
Identity Identify(const std::vector<std::string>& argv,
                  const std::optional<QemuSettings>& qemu,
                  const std::string& cgroup);

// For scripts: "proxmox". Empty for kNone.
std::string ManagerName(Manager manager);

// Those of all managers but kNone.
std::vector<std::string> ManagerNames();

enum class Change {
  kQuota,
  kWeight,
  kPinning,
  kVmmThreads,
  kMove,
  kMemory,
  kCpuFlag,
  kNode,
};

// How to make the change, in brackets, for each manager of these VMs.
std::string HowTo(Change change, const std::vector<const Identity*>& vms);

// The same for a unit of systemd's.
std::string HowToSet(const std::string& unit, const char* properties);

// Whether the kubelet writes a cgroup's settings, and undoes anyone else's.
bool KubeletOwns(const std::string& cgroup);
// The UID of the pod in a cgroup's path; empty if there is none.
std::string PodOf(const std::string& cgroup);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_MANAGER_H_
