// SPDX-License-Identifier: GPL-2.0-or-later
// /proc and /sys trees of KVM hosts, for check, top and tune.
#ifndef PVSLICE_SUPPORT_MADE_UP_HOST_H_
#define PVSLICE_SUPPORT_MADE_UP_HOST_H_

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "diagnosis/diagnosis.h"
#include "monitoring/top.h"
#include "support/testing.h"

namespace pvslice::host {

inline constexpr int kUptime = 100;

struct MadeUpGuest {
  int pid = 100;
  std::string name = "web";
  std::vector<std::string> allowed = {"0-3", "0-3", "0-3",
                                      "0-3"};  // For each vCPU.
  // Of each vCPU, in the kUptime seconds since it started.
  double run_seconds = 90;
  double wait_seconds = 1;
  std::vector<std::string> options = {"-cpu", "host"};
  std::string cgroup;  // The content of its cgroup file, if not libvirt's.
  std::string program = "qemu-system-x86";
  bool named_threads = true;
  std::map<int, std::string> stat;  // Fields, numbered as in proc(5).
};

// A thread that is not a vCPU.
struct Task {
  int pid = 0;  // Its process, if it is not one itself.
  int tid = 900;
  std::string name = "work";
  std::string allowed = "1";
  double run_seconds = 50;
  std::string unit;
  int policy = 0;
};

inline MadeUpGuest Starved(MadeUpGuest guest) {
  guest.run_seconds = guest.wait_seconds = kUptime / 2.0;
  return guest;
}

// A healthy, stock, eight-CPU Intel host with no guests yet.
class HostTest : public ScratchTest {
 protected:
  HostTest() {
    Write("proc/uptime", absl::StrCat(kUptime, ".00 700.00\n"));
    Write("proc/cpuinfo", "flags\t\t: fpu vmx\nvmx flags\t: tsc_offset ple\n");
    Write("proc/1/stat", Stat(1, "init", 0));
    Write("sys/devices/system/cpu/online", "0-7\n");
    Write("sys/module/kvm_intel/parameters/ple_gap", "128\n");
    Write("sys/module/kvm/parameters/halt_poll_ns", "200000\n");
  }

  static std::string Stat(int id, const std::string& command, int guest_ticks,
                          std::map<int, std::string> fields = {}) {
    fields.insert({{3, "S"}, {43, absl::StrCat(guest_ticks)}});
    std::string text = absl::StrCat(id, " (", command, ")");
    for (int field = 3; field <= 44; ++field)
      text += " " + fields.emplace(field, "0").first->second;
    return text + "\n";
  }

  void AddTask(const Task& task) {
    const Path folder =
        TaskFolder(task.pid == 0 ? task.tid : task.pid, task.tid);
    Write(folder / "stat",
          Stat(task.tid, task.name, 0, {{41, absl::StrCat(task.policy)}}));
    Write(folder / "status", "Cpus_allowed_list:\t" + task.allowed + "\n");
    Write(folder / "schedstat",
          absl::StrFormat("%.0f 0 7\n", task.run_seconds * 1e9));
    Write(folder / "cgroup", "0::/system.slice/" + task.unit + "\n");
  }

  void Add(const MadeUpGuest& guest) {
    const Path process = Path("proc") / std::to_string(guest.pid);
    const std::string scope =
        "/machine.slice/" + std::to_string(guest.pid) + ".scope";
    std::vector<std::string> argv = {
        "/usr/bin/" + guest.program, "-name",
        "guest=" + guest.name + ",debug-threads=on"};
    argv.insert(argv.end(), guest.options.begin(), guest.options.end());
    Write(process / "cmdline",
          absl::StrJoin(argv, std::string(1, '\0')) + '\0');
    Write(process / "stat", Stat(guest.pid, guest.program, 5, guest.stat));
    Write(process / "task" / std::to_string(guest.pid) / "stat",
          Stat(guest.pid, guest.program, 0));
    Write("sys/fs/cgroup" + scope + "/cpu.weight", "100\n");
    Write("sys/fs/cgroup" + scope + "/cpu.max", "max 100000\n");
    for (int index = 0; index < std::ssize(guest.allowed); ++index) {
      const int tid = guest.pid + 1 + index;
      const Path task = process / "task" / std::to_string(tid);
      const std::string command =
          guest.named_threads ? absl::StrCat("CPU ", index, "/KVM") : "a) (b";
      Write(task / "comm", command + "\n");
      Write(task / "stat", Stat(tid, command, 5, guest.stat));
      Write(task / "status", "Cpus_allowed:\tff\nCpus_allowed_list:\t" +
                                 guest.allowed[index] + "\n");
      Write(task / "schedstat",
            absl::StrFormat("%.0f %.0f 7\n", guest.run_seconds * 1e9,
                            guest.wait_seconds * 1e9));
      Write(task / "cgroup",
            guest.cgroup.empty()
                ? absl::StrCat("0::", scope, "/libvirt/vcpu", index, "\n")
                : guest.cgroup);
    }
  }

  // A program that is watching never sees half a file.
  Path Write(const Path& name, std::string_view content) const {
    std::filesystem::rename(ScratchTest::Write(name.string() + "~", content),
                            scratch() / name);
    return scratch() / name;
  }

  void Remove(const Path& path) {
    std::filesystem::remove_all(scratch() / path);
  }

  static std::vector<std::string> Checks(const Survey& survey) {
    std::vector<std::string> checks;
    for (const Finding& finding : Diagnose(Accounts(survey))) {
      checks.push_back(finding.check);
    }
    return checks;
  }
  std::vector<std::string> Checks() const {
    return Checks(Surveyor(files_).SinceStart());
  }
  std::string Text() const {
    return DiagnosisAsText(Surveyor(files_).SinceStart());
  }
  std::string Feature(const std::string& key) const {
    for (const Capability& capability :
         Capabilities(Surveyor(files_).SinceStart())) {
      if (capability.key == key) {
        return capability.state + ": " + capability.detail;
      }
    }
    return "";
  }
  const SystemFiles& files() const { return files_; }

 private:
  SystemFiles files_ =
      SystemFiles::Open(Write("proc/version", "").parent_path().parent_path())
          .value();
};

}  // namespace pvslice::host

#endif  // PVSLICE_SUPPORT_MADE_UP_HOST_H_
