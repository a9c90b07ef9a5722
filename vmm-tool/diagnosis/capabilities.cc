// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/capabilities.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/printable.h"
#include "control/bpf_scheduler.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

struct State {
  std::string state;
  std::string detail;
};

State Kvm(const Survey& survey) {
  // A module that is built in is listed even if it found no hardware to use.
  if (survey.files.Has("sys/module/kvm") &&
      survey.files.Has("sys/class/misc") &&
      !survey.files.Has("sys/class/misc/kvm")) {
    return {"off",
            "there is no /dev/kvm; load kvm_intel or kvm_amd, and see dmesg"};
  }
  for (const char* module : {"kvm_intel", "kvm_amd", "kvm"}) {
    if (survey.files.Has(absl::StrCat("sys/module/", module))) {
      return {"on", absl::StrCat(module, survey.HasCpuFlag("hypervisor")
                                             ? ", nested in another hypervisor"
                                             : "")};
    }
  }
  if (survey.HasCpuFlag("vmx") || survey.HasCpuFlag("svm")) {
    return {"off", "load kvm_intel or kvm_amd"};
  }
  return {"absent", "the CPU offers neither VMX nor SVM"};
}

State PauseExits(const SystemFiles& files) {
  const std::string parameter = ParameterDisablingPauseExits(files);
  if (!parameter.empty()) return {"off", parameter + "=0"};
  if (files.Has("sys/module/kvm_intel") || files.Has("sys/module/kvm_amd")) {
    return {"on"};
  }
  return {"absent", "neither kvm_intel nor kvm_amd is loaded"};
}

State MechanismState(const Survey& survey, Mechanisms bit) {
  const BackEndPtr& back_end = survey.back_end;
  if (!back_end || (back_end->Supported() & bit) == 0)
    return {"absent",
            bit == kSlice
                ? "needs KVM with the pvslice patches"
                : "needs our scheduler, or KVM with the pvslice patches"};
  const bool by_default =
      (back_end->Default().value_or(kAllMechanisms) & bit) != 0;
  const char* unless =
      by_default ? "" : ", but not in the default policy; see pvslice policy";
  if (back_end->name() == std::string_view(kBpfBackEnd))
    return {"on", absl::StrCat("from our scheduler", unless)};
  const std::string name =
      std::ranges::find(kMechanisms, bit, &Mechanism::bit)->host_switch;
  const std::string value =
      survey.files.Line("sys/module/kvm/parameters/" + name);
  const std::string setting = absl::StrCat("kvm.", name, "=", value);
  if ((back_end->SwitchedOn() & bit) == 0)
    return {"off", value == "Y" ? "it needs kvm.ranked_yield=Y" : setting};
  return {"on", setting + unless};
}

State OurScheduler(const SystemFiles& files) {
  if (FindBpfScheduler(files.root())) return {"on"};
  if (const auto why = WhyNoBpfScheduler(files)) return {"absent", *why};
  return {"off", "this kernel can run it; see pvslice schedule"};
}

State KvmCounters(const SystemFiles& files) {
  const std::string why = WhyNoKvmCounters(files);
  return {why.empty() ? "on" : "absent", why};
}

State Guest(const Survey& survey) {
  const std::optional<uint64_t> active =
      survey.files.Number("sys/kernel/pvslice/active");
  if (active == 1) {
    return {"on", "the PV slice feature is active in this guest"};
  }
  if (!active && survey.HasCpuFlag("hypervisor")) {
    return {"absent", "this guest kernel lacks CONFIG_PARAVIRT_SLICE"};
  }
  if (!survey.HasCpuFlag("hypervisor") &&
      (!active || survey.files.Has("sys/module/kvm"))) {
    return {"absent", "this machine is not a guest"};
  }
  const std::string command_line = survey.files.Text("proc/cmdline");
  const std::vector<absl::string_view> words = Words(command_line);
  if (std::find(words.begin(), words.end(), "nopvslice") != words.end()) {
    return {"off", "inactive: booted with nopvslice"};
  }
  return {"off",
          "inactive: it needs a patched host and -cpu host,kvm-pv-slice=on"};
}

bool ShowsFrequencies(const SystemFiles& files) {
  return files.Has("sys/devices/system/cpu/cpu0/cpufreq");
}

bool ShowsDiskWaits(const SystemFiles& files) {
  // Where the switch is absent, the kernel is older and always counts delays.
  return !files.Line("proc/pressure/io").empty() ||
         files.Switch("proc/sys/kernel/task_delayacct") != false;
}

}  // namespace

std::vector<Capability> Capabilities(const Survey& survey) {
  std::vector<Capability> all;
  const auto add = [&](const char* key, const char* label, const State& state) {
    all.push_back({key, label, state.state, state.detail});
  };
  add("kvm", "KVM", Kvm(survey));
  add("pause_exits", "PAUSE exits", PauseExits(survey.files));
  add("slice_extension", "slice extension", MechanismState(survey, kSlice));
  add("ranked_yield", "ranked yield", MechanismState(survey, kRankedYield));
  add("wake_boost", "wake boost", MechanismState(survey, kWakeBoost));
  add("co_start", "co-start", MechanismState(survey, kCoStart));
  add("spread", "spreading", MechanismState(survey, kSpread));
  add("scheduler", "our scheduler", OurScheduler(survey.files));
  add("kvm_counters", "KVM counters", KvmCounters(survey.files));
  add("guest", "as a guest", Guest(survey));
  return all;
}

std::string WhyNoKvmCounters(const SystemFiles& files) {
  // The folders can still be listed, but their files cannot be opened.
  const std::string lockdown = files.Line("sys/kernel/security/lockdown");
  if (!lockdown.empty() && !absl::StrContains(lockdown, "[none]"))
    return "kernel lockdown, which Secure Boot turns on, closes debugfs even "
           "to root";
  if (files.Has(kKvmDebugFolder)) return "";
  const std::string mounts = files.Text("proc/mounts");
  if (!mounts.empty() &&
      !absl::StrContains(mounts, " /sys/kernel/debug debugfs "))
    return "debugfs is not mounted on /sys/kernel/debug";
  return "they need KVM, root, and debugfs on /sys/kernel/debug";
}

std::vector<std::string> WhatWasLookedAt(const Survey& survey) {
  if (survey.vms.empty()) return {"KVM's settings", "the host's processes"};
  std::vector<std::string> all = {
      "how long vCPUs and their VMs' other threads wait for CPUs",
      "quotas, weights and pinning",
      "interrupts and steal time",
      "swap, memory pressure and KSM",
      "the guests' timers and spinlocks",
      "KVM's settings"};
  if (survey.topology.nodes.size() > 1)
    all.emplace_back("the NUMA nodes of confined VMs");
  if (ShowsFrequencies(survey.files)) all.emplace_back("CPU frequencies");
  if (ShowsDiskWaits(survey.files)) all.emplace_back("waits for disks");
  return all;
}

std::vector<Unread> WhatWasNotRead(const Survey& survey) {
  std::vector<Unread> unread;
  // The first process is always there.
  if (survey.files.Has("proc/self") &&
      survey.files.Line("proc/1/stat").empty()) {
    unread.push_back({"other users' processes, and their VMs",
                      "/proc is mounted with hidepid; run as root"});
  }
  if (!survey.policy_file.ok())
    unread.push_back({"the policy file, for intended limits",
                      Printable(survey.policy_file.message())});
  if (survey.vms.empty()) return unread;
  if (const std::string why = WhyNoKvmCounters(survey.files); !why.empty())
    unread.push_back({"KVM's counters, for halt polling and nesting", why});
  if (std::ranges::none_of(survey.vms, [](const SurveyedVm& vm) {
        return vm.longest_stall && vm.frozen_vcpus == 0;
      })) {
    unread.push_back(
        {"the longest stall",
         "the kernel records it after sysctl kernel.sched_schedstats=1"});
  }
  if (!ShowsDiskWaits(survey.files)) {
    unread.push_back(
        {"waits for disks",
         "they need psi=1 at boot, or sysctl kernel.task_delayacct=1"});
  }
  if (survey.files.is_own_system() && geteuid() != 0) {
    if (survey.topology.nodes.size() > 1)
      unread.push_back(
          {"the NUMA nodes of some VMs' memory", "that needs root"});
    unread.push_back({"where vCPUs sleep, for split locks", "that needs root"});
  }
  std::vector<std::string> files;
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.process.qemu && !vm.process.qemu->unread_file.empty())
      files.push_back(vm.process.qemu->unread_file);
  }
  if (!files.empty()) {
    unread.push_back({"QEMU's settings in " + JoinFirst(files, 2),
                      "they are gone, or only root may read them"});
  }
  return unread;
}

}  // namespace pvslice::host
