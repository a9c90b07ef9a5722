// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/manager.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/file.h"

namespace pvslice::host {
namespace {

// $ID stands for the VM, and $TOOL for the manager's name.
struct ManagerTerms {
  const char* name;
  const char* title;
  std::array<const char*, 7> changes;  // In the order of Change.
};

constexpr std::array<const char*, 7> kIncusChanges = {
    "it sets no quota on a VM, so see CPUQuota of its systemd unit",
    "it has no weight for a VM, so see CPUWeight of its systemd unit",
    "$TOOL config set $ID limits.cpu=CPU,CPU; a bare number leaves the choice "
    "to it",
    "$TOOL config set $ID limits.cpu=CPU,CPU, and leave other CPUs free",
    "$TOOL move $ID --target MEMBER",
    "$TOOL config set $ID limits.memory.hugepages=true",
    "$TOOL config set $ID raw.qemu=..."};

// In the order of Manager.
constexpr std::array<ManagerTerms, 9> kManagerTerms = {{
    {"",
     "",
     {"systemd: CPUQuota", "systemd: CPUWeight", "taskset -pc CPU THREAD",
      "taskset -pc CPUS THREAD", "", "huge pages, or MemorySwapMax=0", ""}},
    {"libvirt",
     "libvirt",
     {"virsh schedinfo $ID --set global_quota=-1 --set vcpu_quota=-1 --set "
      "emulator_quota=-1; the quotas in <cputune>",
      "virsh schedinfo $ID --set cpu_shares=N; <cputune><shares>",
      "virsh vcpupin $ID VCPU CPUS",
      "virsh emulatorpin $ID CPUS, and virsh iothreadpin",
      "virsh migrate --live $ID URI",
      "<memoryBacking> with <hugepages/> or <locked/>", "virsh edit $ID"}},
    {"proxmox",
     "Proxmox",
     {"qm set $ID --cpulimit 0", "qm set $ID --cpuunits N",
      "qm set $ID --affinity CPUS",
      "qm set $ID --affinity CPUS covers them too, so list more CPUs than the "
      "VM has cores",
      "qm migrate $ID NODE --online", "qm set $ID --hugepages 2",
      "qm set $ID --cpu or --args"}},
    {"openstack",
     "OpenStack",
     {"resize $ID to a flavor without quota:cpu_quota",
      "resize $ID to a flavor with a higher quota:cpu_shares",
      "the flavor's hw:cpu_policy, and cpu_dedicated_set and cpu_shared_set in "
      "nova.conf",
      "hw:emulator_threads_policy=share in the flavor, with cpu_shared_set in "
      "nova.conf",
      "openstack server migrate --live-migration $ID, and lower "
      "cpu_allocation_ratio",
      "the flavor's hw:mem_page_size=large, or lower ram_allocation_ratio",
      "the image's os_type, and cpu_mode in nova.conf"}},
    {"kubevirt",
     "KubeVirt",
     {"the pod's limit comes from resources.limits.cpu of the VM $ID, or from "
      "its namespace's LimitRange or ResourceQuota",
      "the weight follows resources.requests.cpu of the VM $ID, so request in "
      "proportion to its vCPUs",
      "spec.domain.cpu.dedicatedCpuPlacement of the VM $ID",
      "spec.domain.cpu.isolateEmulatorThread of the VM $ID",
      "virtctl migrate $ID, and raise resources.requests.cpu",
      "spec.domain.memory.hugepages, or raise resources.requests.memory",
      "spec.domain.features of the VM $ID"}},
    {"incus", "Incus", kIncusChanges},
    {"lxd", "LXD", kIncusChanges},
    {"firecracker",
     "Firecracker",
     {"the jailer's --cgroup cpu.max=", "the jailer's --cgroup cpu.weight=",
      "the jailer's --cgroup cpuset.cpus=, or taskset on its fc_vcpu threads",
      "taskset on the threads that are not called fc_vcpu",
      "snapshot $ID and load it elsewhere", "huge_pages in its machine-config",
      ""}},
    {"cloud-hypervisor",
     "Cloud Hypervisor",
     {"CPUQuota of the systemd unit that runs it",
      "CPUWeight of the systemd unit that runs it",
      "--cpus affinity=[0@[CPU],1@[CPU]]",
      "queue_affinity in --disk, or taskset on its device threads",
      "ch-remote send-migration", "--memory hugepages=on", ""}},
}};

// Of "--flag VALUE" or "--flag=VALUE".
std::string FlagValue(const std::vector<std::string>& argv,
                      const std::string& flag) {
  for (size_t i = 1; i < argv.size(); ++i) {
    if (argv[i] == flag && i + 1 < argv.size()) return argv[i + 1];
    if (argv[i].starts_with(flag + "=")) return argv[i].substr(flag.size() + 1);
  }
  return "";
}

// /run/vms/web.sock and /run/vms/web/api.sock are both "web".
std::string NameFromSocket(const std::string& option) {
  if (option.starts_with("fd=")) return "";
  const Path socket = std::string(absl::StripPrefix(option, "path="));
  const auto is_general = [](const std::string& word) {
    return absl::StrContains(
        "  api ch ch-api clh-api cloud-hypervisor fc firecracker run socket "
        "tmp "
        "vm ",
        absl::StrCat(" ", word, " "));
  };
  for (const Path& part : {socket.stem(), socket.parent_path().filename()}) {
    if (!is_general(part)) return part;
  }
  return "";
}

Identity IdentifyQemu(const std::vector<std::string>& argv,
                      const QemuSettings& qemu, const std::string& cgroup) {
  const std::string line = absl::StrJoin(argv, " ");
  const auto says = [&](const char* text) {
    return absl::StrContains(line, text);
  };
  const std::string& name = qemu.name;
  if (!qemu.proxmox_id.empty())
    return {Manager::kProxmox, name, qemu.proxmox_id};
  if (says("/kubevirt") || absl::StrContains(cgroup, "kubepods")) {
    // libvirt's name is NAMESPACE_NAME, and neither may have an underscore.
    return {Manager::kKubeVirt, name, name.substr(name.find('_') + 1)};
  }
  if (absl::StrContains(qemu.product, "OpenStack") ||
      name.starts_with("instance-0")) {
    return {Manager::kOpenStack, name, qemu.uuid.empty() ? name : qemu.uuid};
  }
  if (says("/incus/")) return {Manager::kIncus, name, name};
  if (says("/lxd/")) return {Manager::kLxd, name, name};
  if (says("/libvirt/") || absl::StrContains(cgroup, "libvirt") ||
      absl::StrContains(cgroup, "machine-qemu")) {
    return {Manager::kLibvirt, name, name};
  }
  return {Manager::kNone, name, name};
}

std::string ShellWord(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./@:", c);
  });
  return plain ? text
               : absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}),
                              "'");
}

}  // namespace

Identity Identify(const std::vector<std::string>& argv,
                  const std::optional<QemuSettings>& qemu,
                  const std::string& cgroup) {
  if (qemu) return IdentifyQemu(argv, *qemu, cgroup);
  const std::string program = Path(argv[0]).filename();
  if (program.starts_with("firecracker")) {
    std::string id = FlagValue(argv, "--id");
    if (id.empty()) id = NameFromSocket(FlagValue(argv, "--api-sock"));
    return {Manager::kFirecracker, id, id};
  }
  if (program.starts_with("cloud-hypervisor")) {
    const std::string name = NameFromSocket(FlagValue(argv, "--api-socket"));
    return {Manager::kCloudHypervisor, name, name};
  }
  return {};
}

std::string ManagerName(Manager manager) {
  return kManagerTerms[static_cast<size_t>(manager)].name;
}

std::string HowTo(Change change, const std::vector<const Identity*>& vms) {
  std::map<Manager, std::string> ids;
  for (const Identity* vm : vms) {
    const bool first = !ids.contains(vm->manager) && !vm->id.empty();
    ids[vm->manager] = first ? ShellWord(vm->id) : "VM";
  }
  std::vector<std::string> ways;
  for (const auto& [manager, id] : ids) {
    const ManagerTerms& terms = kManagerTerms[static_cast<size_t>(manager)];
    const std::string way = absl::StrReplaceAll(
        terms.changes[static_cast<size_t>(change)],
        {{"$ID", id}, {"$TOOL", manager == Manager::kLxd ? "lxc" : "incus"}});
    if (way.empty()) continue;
    ways.push_back(
        manager == Manager::kNone ? way : absl::StrCat(terms.title, ": ", way));
  }
  return ways.empty() ? "" : absl::StrCat(" (", absl::StrJoin(ways, "; "), ")");
}

std::string HowToSet(const std::string& unit, const char* properties) {
  return absl::StrCat(" (systemctl set-property ", ShellWord(unit), " ",
                      properties, ")");
}

}  // namespace pvslice::host
