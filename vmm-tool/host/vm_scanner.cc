// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/vm_scanner.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "host/task.h"

namespace pvslice::host {
namespace {

// A process can still exec, name its threads or get a quota after we saw it. So
// each is read again this often, and they take turns.
constexpr int kScansBetweenReadings = 15;
constexpr int kFrequentScansBetweenReadings = 60;

// A manager forks, execs its VMM and sets its limits within this time.
constexpr double kYouthSeconds = 10;

// KVM names each VM's folder THREAD-FD.
std::map<int, std::string> ListStatsFolders(const SystemFiles& files) {
  std::map<int, std::string> folders;
  for (const std::string& name : files.List(kKvmDebugFolder)) {
    if (int tid = 0; absl::SimpleAtoi(name.substr(0, name.find('-')), &tid)) {
      folders[tid] = absl::StrCat(kKvmDebugFolder, "/", name);
    }
  }
  return folders;
}

// Cloud Hypervisor does not create its VM in its main thread.
std::string StatsFolderOf(const std::map<int, std::string>& folders, int pid,
                          const std::vector<int>& threads) {
  if (folders.contains(pid)) return folders.at(pid);
  for (const int tid : threads) {
    if (folders.contains(tid)) return folders.at(tid);
  }
  return "";
}

// Proxmox runs it as "kvm".
bool IsQemu(absl::string_view program) {
  return absl::StartsWith(program, "qemu") || program == "kvm";
}

// These may wait for a long time before they are given a VM to run.
bool IsOtherVmm(absl::string_view command) {
  return absl::StartsWith(command, "firecracker") ||
         command == "cloud-hyperviso" || command == "crosvm";
}

// The three ways to tell a vCPU thread each give names by thread ID.
using VcpuNames = std::map<int, std::string>;

VcpuNames ByThreadName(const SystemFiles& files, int pid,
                       const std::vector<int>& threads, bool& emulates) {
  VcpuNames names;
  for (const int tid : threads) {
    const std::string command = files.Line(TaskFolder(pid, tid) + "/comm");
    absl::string_view index = command;
    emulates = emulates || command.ends_with("/TCG");
    // QEMU's, Firecracker's, crosvm's and Cloud Hypervisor's.
    if (((absl::ConsumePrefix(&index, "CPU ") &&
          absl::ConsumeSuffix(&index, "/KVM")) ||
         absl::ConsumePrefix(&index, "fc_vcpu ") ||
         absl::ConsumePrefix(&index, "crosvm_vcpu") ||
         absl::ConsumePrefix(&index, "vcpu")) &&
        ParseNumber(index)) {
      names[tid] = std::string(index);
    }
  }
  return names;
}

VcpuNames ByDebugfs(const SystemFiles& files, const std::string& folder,
                    const std::vector<int>& threads) {
  const std::set<uint64_t> alive(threads.begin(), threads.end());
  VcpuNames names;
  for (const std::string& entry : files.List(folder)) {
    if (!absl::StartsWith(entry, "vcpu")) continue;
    const uint64_t tid =
        files.Number(absl::StrCat(folder, "/", entry, "/pid")).value_or(0);
    if (alive.contains(tid)) names[static_cast<int>(tid)] = entry.substr(4);
  }
  return names;
}

VcpuNames ByGuestTime(const SystemFiles& files, int pid,
                      const std::vector<int>& threads) {
  VcpuNames names;
  for (const int tid : threads) {
    if (ReadTaskStat(files, TaskFolder(pid, tid)).guest_ticks > 0) {
      names[tid] = absl::StrCat("tid", tid);
    }
  }
  return names;
}

// As the process sees it, which may be in a container or a snap.
std::string ReadFileOf(const SystemFiles& files, const std::string& process,
                       const std::string& path) {
  if (!path.starts_with('/')) return files.Text(process + "/cwd/" + path);
  const std::string text = files.Text(process + "/root" + path);
  return text.empty() ? files.Text("." + path) : text;
}

VmProcess Describe(const SystemFiles& files, int pid, const TaskStat& stat) {
  const std::string process = absl::StrCat("proc/", pid);
  const std::vector<std::string> argv =
      absl::StrSplit(files.Text(process + "/cmdline"), '\0');
  VmProcess vm = {.pid = pid, .start_ticks = stat.start_ticks};
  if (IsQemu(stat.command) || IsQemu(Path(argv[0]).filename().string())) {
    vm.qemu = ParseQemuArguments(argv, [&](const std::string& path) {
      return ReadFileOf(files, process, path);
    });
  }
  vm.identity = Identify(argv, vm.qemu, files.Text(process + "/cgroup"));
  vm.name = vm.identity.name.empty() ? absl::StrCat(stat.command, "-", pid)
                                     : vm.identity.name;
  return vm;
}

// It has worked for a second, yet never entered a KVM guest.
bool EmulatesUnnamed(const TaskStat& stat, const VmProcess& vm) {
  return (stat.command.starts_with("qemu-system-") ||
          stat.command == "qemu-kvm" || stat.command == "kvm") &&
         static_cast<double>(stat.run_ticks) > kTicksPerSecond &&
         vm.stats_folder.empty() && vm.qemu->may_emulate;
}

}  // namespace

std::string VmProcess::key() const {
  return absl::StrCat(pid, "/", start_ticks);
}

bool VmScanner::MayHaveChanged(int pid, const Seen& seen, double uptime) const {
  const int period = follow_ == Follow::kVcpus ? kScansBetweenReadings
                                               : kFrequentScansBetweenReadings;
  if (seen.scans == 0 || (seen.scans == 1 && !seen.vm) ||
      seen.scans % period == pid % period)
    return true;
  if (follow_ == Follow::kVcpus) {
    return seen.may_be_vm &&
           seen.threads != files_.ListIds(absl::StrCat("proc/", pid, "/task"));
  }
  const double age =
      uptime - static_cast<double>(seen.start_ticks) / kTicksPerSecond;
  return age < kYouthSeconds || (seen.may_be_vm && !seen.vm);
}

void VmScanner::ReadCgroups(VmProcess& vm) {
  const std::vector<std::string> main =
      CpuCgroupsOf(files_, mounts_, absl::StrCat("proc/", vm.pid));
  std::set<std::string> all(main.begin(), main.end());
  for (VcpuThread& vcpu : vm.vcpus) {
    // libvirt gives each vCPU a cgroup of its own.
    vcpu.cgroups = CpuCgroupsOf(files_, mounts_, vcpu.task);
    if (vcpu.cgroups.empty()) vcpu.cgroups = main;
    all.insert(vcpu.cgroups.begin(), vcpu.cgroups.end());
  }
  for (const std::string& cgroup : all) {
    const auto [known, added] = quotas_.try_emplace(cgroup);
    if (added) known->second = ReadQuota(files_, cgroup);
    if (known->second) vm.quotas[cgroup] = *known->second;
  }
}

void VmScanner::Examine(int pid, const StatsFolders& folders, Seen& seen) {
  const std::string process = absl::StrCat("proc/", pid);
  const TaskStat stat = ReadTaskStat(files_, process);
  seen.vm.reset();
  seen.start_ticks = stat.start_ticks;
  seen.may_be_vm = IsQemu(stat.command) || IsOtherVmm(stat.command) ||
                   stat.guest_ticks > 0 || folders.contains(pid);
  seen.threads =
      seen.may_be_vm ? files_.ListIds(process + "/task") : std::vector<int>();
  seen.stats_folder = StatsFolderOf(folders, pid, seen.threads);
  if (!seen.may_be_vm) return;

  bool emulates = false;
  VcpuNames names = ByThreadName(files_, pid, seen.threads, emulates);
  if (names.empty()) names = ByDebugfs(files_, seen.stats_folder, seen.threads);
  if (names.empty()) names = ByGuestTime(files_, pid, seen.threads);

  VmProcess vm = Describe(files_, pid, stat);
  vm.stats_folder = seen.stats_folder;
  if (names.empty() && !emulates && !EmulatesUnnamed(stat, vm)) return;
  for (const auto& [tid, name] : names) {
    vm.vcpus.push_back({tid, name, TaskFolder(pid, tid)});
  }
  ReadCgroups(vm);
  seen.vm = std::move(vm);
}

std::vector<const VmProcess*> VmScanner::Scan() {
  const StatsFolders folders = ListStatsFolders(files_);
  std::map<int, Seen> earlier = std::exchange(seen_, {});
  quotas_.clear();
  const double uptime = files_.Uptime();
  std::vector<const VmProcess*> vms;
  for (const int pid : files_.ListIds("proc")) {
    auto known = earlier.extract(pid);
    Seen& seen = known.empty()
                     ? seen_[pid]
                     : seen_.insert(seen_.end(), std::move(known))->second;
    if (MayHaveChanged(pid, seen, uptime) ||
        seen.stats_folder != StatsFolderOf(folders, pid, seen.threads)) {
      Examine(pid, folders, seen);
    }
    ++seen.scans;
    if (seen.vm && !seen.vm->vcpus.empty()) vms.push_back(&*seen.vm);
  }
  return vms;
}

std::vector<const VmProcess*> VmScanner::Emulated() const {
  std::vector<const VmProcess*> vms;
  for (const auto& [pid, seen] : seen_) {
    if (seen.vm && seen.vm->vcpus.empty()) vms.push_back(&*seen.vm);
  }
  return vms;
}

}  // namespace pvslice::host
