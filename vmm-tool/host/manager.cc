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
#include "base/command_line.h"
#include "base/file.h"
#include "base/printable.h"
#include "host/system_files.h"

namespace pvslice::host {
namespace {

constexpr size_t kChanges = static_cast<size_t>(Change::kNode) + 1;

// $ID stands for the VM, $SCOPE for its scope, and $TOOL for the manager's
// name.
struct ManagerTerms {
  const char* name;
  const char* title;
  std::array<const char*, kChanges> changes;  // In the order of Change.
};

constexpr std::array<const char*, kChanges> kIncusChanges = {
    "it sets no quota on a VM, so see CPUQuota of its systemd unit",
    "it has no weight for a VM, so see CPUWeight of its systemd unit",
    "$TOOL config set $ID limits.cpu=CPU,CPU; a bare number leaves the choice "
    "to it",
    "$TOOL config set $ID limits.cpu=CPU,CPU, and leave other CPUs free",
    "$TOOL move $ID --target MEMBER",
    "$TOOL config set $ID limits.memory.hugepages=true",
    "$TOOL config set $ID raw.qemu=...",
    "$TOOL config set $ID limits.cpu.nodes=NODE"};

// In the order of Manager.
constexpr std::array<ManagerTerms, 10> kManagerTerms = {{
    {"",
     "",
     {"systemd: CPUQuota", "systemd: CPUWeight", "taskset -pc CPU THREAD",
      "taskset -pc CPUS THREAD", "", "huge pages, or MemorySwapMax=0", "",
      "numactl --cpunodebind=NODE --membind=NODE"}},
    {"libvirt",
     "libvirt",
     {"virsh schedinfo $ID --live --config global_quota=-1 vcpu_quota=-1 "
      "emulator_quota=-1 iothread_quota=-1",
      "virsh schedinfo $ID --live --config cpu_shares=N",
      "virsh vcpupin $ID VCPU CPUS --live --config",
      "virsh emulatorpin $ID CPUS --live --config, and virsh iothreadpin $ID "
      "IOTHREAD CPUS --live --config",
      "virsh migrate --live --persistent $ID URI",
      "<memoryBacking> with <hugepages/> or <locked/>", "virsh edit $ID",
      "virsh numatune $ID --mode strict --nodeset NODE --config"}},
    {"proxmox",
     "Proxmox",
     {"qm set $ID --cpulimit 0", "qm set $ID --cpuunits N",
      "qm set $ID --affinity CPUS",
      "qm set $ID --affinity CPUS covers them too, so list more CPUs than the "
      "VM has cores",
      "qm migrate $ID NODE --online", "qm set $ID --numa 1 --hugepages 2",
      "qm set $ID --cpu or --args",
      "qm set $ID --numa 1 --numa0 "
      "cpus=VCPUS,memory=MIB,hostnodes=NODE,policy=bind"}},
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
      "the image's os_type, and cpu_mode in nova.conf",
      "the flavor's hw:numa_nodes"}},
    {"kubevirt",
     "KubeVirt",
     {"spec.template.spec.domain.resources.limits.cpu in kubectl edit vm $ID "
      "-n $SCOPE, or that namespace's LimitRange or ResourceQuota",
      "spec.template.spec.domain.resources.requests.cpu in kubectl edit vm $ID "
      "-n $SCOPE",
      "spec.template.spec.domain.cpu.dedicatedCpuPlacement in kubectl edit vm "
      "$ID -n $SCOPE",
      "spec.template.spec.domain.cpu.isolateEmulatorThread, with "
      "dedicatedCpuPlacement, in kubectl edit vm $ID -n $SCOPE",
      "virtctl migrate $ID -n $SCOPE, and raise its resources.requests.cpu",
      "spec.template.spec.domain.memory.hugepages in kubectl edit vm $ID -n "
      "$SCOPE",
      "spec.template.spec.domain.features in kubectl edit vm $ID -n $SCOPE",
      "spec.template.spec.domain.cpu.numa.guestMappingPassthrough, with "
      "dedicated CPUs and huge pages, in kubectl edit vm $ID -n $SCOPE"}},
    {"incus", "Incus", kIncusChanges},
    {"lxd", "LXD", kIncusChanges},
    {"firecracker",
     "Firecracker",
     {"the jailer's --cgroup cpu.max=", "the jailer's --cgroup cpu.weight=",
      "the jailer's --cgroup cpuset.cpus=, or taskset on its fc_vcpu threads",
      "taskset on the threads that are not called fc_vcpu",
      "snapshot $ID and load it elsewhere", "huge_pages in its machine-config",
      "", "the jailer's --cgroup cpuset.mems="}},
    {"cloud-hypervisor",
     "Cloud Hypervisor",
     {"CPUQuota of the systemd unit that runs it",
      "CPUWeight of the systemd unit that runs it",
      "--cpus affinity=[0@[CPU],1@[CPU]]",
      "queue_affinity in --disk, or taskset on its device threads",
      "ch-remote send-migration", "--memory hugepages=on", "",
      "host_numa_node in --memory-zone"}},
    {"kubernetes",
     "Kubernetes",
     {"resources.limits.cpu of the pod $SCOPE, or overhead.podFixed of its "
      "RuntimeClass",
      "resources.requests.cpu of the pod $SCOPE",
      "equal requests and limits in whole CPUs for the pod $SCOPE, with the "
      "kubelet's cpuManagerPolicy: static",
      "more CPUs for the pod $SCOPE than its VM has vCPUs",
      "run the pod $SCOPE on another node, and raise its "
      "resources.requests.cpu",
      "resources.requests.memory of the pod $SCOPE",
      "the settings of the runtime that starts the VM of the pod $SCOPE",
      "the kubelet's topologyManagerPolicy: single-numa-node, with "
      "memoryManagerPolicy: Static"}},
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
  if (says("/run/kubevirt") || (KubeletOwns(cgroup) && says("/kubevirt"))) {
    // libvirt's name is NAMESPACE_NAME, and neither may have an underscore.
    const size_t cut = name.find('_');
    return {Manager::kKubeVirt, name, name.substr(cut + 1), "",
            cut == std::string::npos ? "" : name.substr(0, cut)};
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

// A word that no command can take for an option, and that is printed as it is.
std::string Argument(const std::string& text, const char* otherwise) {
  return text.empty() || text.starts_with('-') || Printable(text) != text
             ? otherwise
             : ShellWord(text);
}

std::string VmArgument(const Identity& vm) {
  if (vm.manager != Manager::kLibvirt) return Argument(vm.id, "VM");
  // virsh takes a number for the ID of some running domain before a name.
  if (ParseNumber(vm.id) || Argument(vm.id, "") != vm.id) {
    if (!vm.uuid.empty()) return Argument(vm.uuid, "VM");
    if (vm.id.starts_with('-') && Printable(vm.id) == vm.id)
      return "--domain=" + ShellWord(vm.id);
  }
  return Argument(vm.id, "VM");
}

Identity IdentifyOtherVmm(const std::vector<std::string>& argv) {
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

}  // namespace

Identity Identify(const std::vector<std::string>& argv,
                  const std::optional<QemuSettings>& qemu,
                  const std::string& cgroup) {
  Identity vm =
      qemu ? IdentifyQemu(argv, *qemu, cgroup) : IdentifyOtherVmm(argv);
  if (qemu) vm.uuid = qemu->uuid;
  // These set a VM's limits themselves, even when they run in a pod.
  const bool own_limits =
      vm.manager == Manager::kKubeVirt || vm.manager == Manager::kOpenStack;
  // Kata can keep all but the vCPUs outside the pod's cgroup.
  if (!own_limits &&
      (KubeletOwns(cgroup) || absl::StrContains(cgroup, "/kata_overhead"))) {
    vm.manager = Manager::kPod;
    vm.scope = PodOf(cgroup);
  }
  return vm;
}

bool KubeletOwns(const std::string& cgroup) {
  return absl::StrContains(cgroup, "/kubepods") ||
         absl::StrContains(cgroup, "/kubelet-kubepods");
}

// "kubepods-burstable-podUID.slice" under systemd, and otherwise "podUID".
std::string PodOf(const std::string& cgroup) {
  if (!KubeletOwns(cgroup)) return "";
  for (size_t at = cgroup.find("pod"); at != std::string::npos;
       at = cgroup.find("pod", at + 1)) {
    const size_t end = cgroup.find_first_not_of("0123456789abcdef_-", at + 3);
    std::string uid = cgroup.substr(at + 3, end - at - 3);
    // That of a static pod has no dashes.
    if (uid.size() != 36 && uid.size() != 32) continue;
    std::ranges::replace(uid, '_', '-');
    return uid;
  }
  return "";
}

std::string ManagerName(Manager manager) {
  return kManagerTerms[static_cast<size_t>(manager)].name;
}

std::vector<std::string> ManagerNames() {
  std::vector<std::string> names;
  for (const ManagerTerms& terms : kManagerTerms) {
    if (*terms.name != '\0') names.emplace_back(terms.name);
  }
  return names;
}

std::string HowTo(Change change, const std::vector<const Identity*>& vms) {
  // Null where several VMs have one manager.
  std::map<Manager, const Identity*> only;
  for (const Identity* vm : vms) {
    const auto [entry, first] = only.emplace(vm->manager, vm);
    if (!first) entry->second = nullptr;
  }
  std::vector<std::string> ways;
  for (const auto& [manager, vm] : only) {
    const std::string id = vm == nullptr ? "VM" : VmArgument(*vm);
    const std::string scope =
        Argument(vm == nullptr ? "" : vm->scope,
                 manager == Manager::kPod ? "POD" : "NAMESPACE");
    const ManagerTerms& terms = kManagerTerms[static_cast<size_t>(manager)];
    const std::string way = absl::StrReplaceAll(
        terms.changes[static_cast<size_t>(change)],
        {{"$ID", id},
         {"$SCOPE", scope},
         {"$TOOL", manager == Manager::kLxd ? "lxc" : "incus"}});
    if (way.empty()) continue;
    ways.push_back(
        manager == Manager::kNone ? way : absl::StrCat(terms.title, ": ", way));
  }
  return ways.empty() ? "" : absl::StrCat(" (", absl::StrJoin(ways, "; "), ")");
}

std::string HowToSet(const std::string& unit, const char* properties) {
  return absl::StrCat(" (systemctl set-property ",
                      unit.starts_with('-') ? "-- " : "", ShellWord(unit), " ",
                      properties, ")");
}

}  // namespace pvslice::host
