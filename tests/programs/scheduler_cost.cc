// SPDX-License-Identifier: GPL-2.0-or-later
// A benchmark of what our sched_ext scheduler's programs cost on a crowded
// host, by the kernel's own count. It runs under `pvslice schedule`.
#include <bpf/bpf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>

#include "../../host-kvm/scx/interface.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "control/bpf_scheduler.h"
#include "harness/crew.h"
#include "vm/cgroup.h"

namespace pvslice {
namespace {

// It computes for about 300 µs at the lab's speed, and then sleeps as long.
pid_t StartMember() {
  const pid_t pid = fork();
  if (pid != 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  raise(SIGSTOP);
  for (;;) {
    Compute(720'000);
    usleep(300);
  }
}

// The calls and the time of each of the scheduler's programs so far.
std::map<std::string, bpf_prog_info> ReadPrograms() {
  std::map<std::string, bpf_prog_info> programs;
  for (__u32 id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
    const Fd program(bpf_prog_get_fd_by_id(id));
    bpf_prog_info info = {};
    __u32 size = sizeof(info);
    if (bpf_obj_get_info_by_fd(program.get(), &info, &size) == 0 &&
        absl::StartsWith(info.name, "on_"))
      programs[info.name] = info;
  }
  return programs;
}

void Measure(const char* what) {
  usleep(100'000);
  const auto before = ReadPrograms();
  usleep(100'000);
  double all_ns = 0;
  double runs = 0;
  for (const auto& [name, after] : ReadPrograms()) {
    const auto calls =
        static_cast<double>(after.run_cnt - before.at(name).run_cnt);
    const auto ns =
        static_cast<double>(after.run_time_ns - before.at(name).run_time_ns);
    if (calls == 0) continue;
    std::cout << absl::StrFormat("  %-16s%8.0f calls of %6.0f ns\n", name,
                                 calls, ns / calls);
    all_ns += ns;
    if (name == "on_running") runs = calls;
  }
  std::cout << absl::StrFormat("%s: %.0f ns for each switch\n", what,
                               all_ns / runs);
}

absl::Status Benchmark(int groups) {
  const Fd vms(bpf_obj_get((Path("/") / host::kPinnedVms).c_str()));
  const Fd counting(bpf_enable_stats(BPF_STATS_RUN_TIME));
  if (!vms.valid() || !counting.valid())
    return CannotRunHere("run this as root, under pvslice schedule");
  ASSIGN_OR_RETURN(const Cgroup root, Cgroup::CreateRoot());
  std::vector<Cgroup> cgroups;
  std::vector<pid_t> members;
  for (int i = 0; i < groups; ++i) {
    ASSIGN_OR_RETURN(Cgroup cgroup, root.CreateChild(absl::StrCat(i)));
    members.push_back(StartMember());
    RETURN_IF_ERROR(WriteFile(cgroup.path() / "cgroup.procs",
                              absl::StrCat(members.back())));
    cgroups.push_back(std::move(cgroup));
  }
  usleep(10'000);  // For the last to stop.
  const sched_param first = {.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO, &first);
  for (const pid_t member : members) kill(member, SIGCONT);
  Measure("processes of the host");

  // The rule compares more threads of VMs than of the host.
  const scx_vm vm = {.width = 1};
  for (const pid_t member : members) {
    if (bpf_map_update_elem(vms.get(), &member, &vm, BPF_ANY) != 0)
      return ErrnoFailed("cannot add a VM");
  }
  Measure("the same, counted as VMs");
  for (const pid_t member : members) {
    kill(member, SIGKILL);
    bpf_map_delete_elem(vms.get(), &member);
  }
  while (wait(nullptr) > 0) continue;
  return absl::OkStatus();
}

}  // namespace
}  // namespace pvslice

int main(int argc, char** argv) {
  int groups = 0;
  if (argc != 2 || !absl::SimpleAtoi(argv[1], &groups) || groups < 1) {
    std::cerr << "usage: scheduler_cost CGROUPS\n";
    return 2;
  }
  const absl::Status status = pvslice::Benchmark(groups);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
