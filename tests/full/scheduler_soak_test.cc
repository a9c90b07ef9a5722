// SPDX-License-Identifier: GPL-2.0-or-later
// Hunts for races in our sched_ext scheduler, on CPUs that really run at once.
#include <fcntl.h>
#include <sched.h>

#include <csignal>
#include <deque>
#include <random>

#include "base/affinity.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/parse.h"
#include "control/bpf_scheduler.h"
#include "experiment/soak.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class Upheaval {
 public:
  Upheaval(Path logs, std::vector<Path> cgroups)
      : logs_(std::move(logs)), cgroups_(std::move(cgroups)) {}

  absl::Status Step() {
    const int kind = Below(100);
    if (!scheduler_ || kind < 2) return RestartScheduler();
    if (kind < 8) return Replug();
    if (vms_.size() < 2 || kind < 10) return ReplaceVm();
    if (kind < 25) {
      if (spinners_.size() > 4) spinners_.pop_front();
      spinners_.emplace_back(
          Spinner::Spec{OneOf(cgroups_), SomeCpus(), Below(20),
                        OneOf<int>({SCHED_OTHER, SCHED_BATCH, SCHED_IDLE})});
      return absl::OkStatus();
    }
    const Vm& vm = *vms_[Below(vms_.size())];
    if (kind < 40)
      return WriteFile(OneOf(cgroups_) / "cgroup.procs",
                       absl::StrCat(vm.pid()));
    if (kind < 60) {
      return SetAffinity(OneOf(vm.vcpu_threads()), SomeCpus())
                 ? absl::OkStatus()
                 : ErrnoFailed("pinning a vCPU");
    }
    if (kind < 70) return host::FindBackEnd()->Choose(vm.pid(), Below(32));
    const Path cgroup = OneOf(cgroups_);
    const bool idle = Below(8) == 0;
    RETURN_IF_ERROR(WriteFile(cgroup / "cpu.idle", idle ? "1" : "0"));
    if (!idle)
      RETURN_IF_ERROR(
          WriteFile(cgroup / "cpu.weight", absl::StrCat(1 << Below(14))));
    return WriteFile(cgroup / "cpu.max",
                     OneOf<std::string>({"max", "max", "50000 100000",
                                         "1000 10000", "30000 20000"}));
  }

  int vms_booted() const { return vms_booted_; }
  int restarts() const { return restarts_; }

 private:
  int Below(size_t end) { return static_cast<int>(random_() % end); }
  template <typename T>
  T OneOf(const std::vector<T>& values) {
    return values[Below(values.size())];
  }
  std::vector<int> SomeCpus() {
    return OneOf<std::vector<int>>({{0}, {1}, {0, 1}, {0, 1}});
  }

  absl::Status RestartScheduler() {
    if (scheduler_) kill(scheduler_->pid(), SIGKILL);
    scheduler_.reset();
    if (!Eventually([] {
          return ReadFile("/sys/kernel/sched_ext/state").value() ==
                 "disabled\n";
        }))
      return Failed("the scheduler outlived its process");
    ASSIGN_OR_RETURN(Process started, StartScheduler());
    scheduler_.emplace(std::move(started));
    ++restarts_;
    return absl::OkStatus();
  }

  absl::Status Replug() {
    for (const char* online : {"0", "1"}) {
      RETURN_IF_ERROR(WriteFile("/sys/devices/system/cpu/cpu1/online", online));
      RETURN_IF_ERROR(Sleep(absl::Milliseconds(300)));
      if (!Eventually(SchedulerIsLoaded))
        return Failed("the scheduler did not come back after online=", online,
                      "\n", OutputOf({.argv = {"dmesg"}}).value());
      ++restarts_;
    }
    return absl::OkStatus();
  }

  // Its vCPUs spin, halt and interrupt each other as fast as they can.
  absl::Status ReplaceVm() {
    if (vms_.size() == 2) vms_.pop_front();
    VmSpec spec = TestGuestSpec(logs_, "kernel-7.3");
    spec.features = {};
    spec.host_cpus = {0, 1};
    ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm, BootTestGuest(spec));
    RETURN_IF_ERROR(StartLoad(
        *vm, TestLoad(OneOf<std::string>({"locks", "ipi", "futex", "wake"}))));
    vms_.push_back(std::move(vm));
    ++vms_booted_;
    return absl::OkStatus();
  }

  Path logs_;
  std::vector<Path> cgroups_;
  std::mt19937_64 random_{1};
  std::optional<Process> scheduler_;
  std::deque<std::unique_ptr<Vm>> vms_;
  std::deque<Spinner> spinners_;
  int vms_booted_ = 0;
  int restarts_ = 0;
};

using SchedulerSoak = ScratchTest;

// It lasts 20 minutes. A file `soak-time` beside the test program can hold
// another time.
TEST_F(SchedulerSoak, NoEjectionStallOrWarning) {
  if (!InLab()) PlainGuestFiles();
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "2", "--parallel");
  ASSERT_OK_AND_ASSIGN(
      const absl::Duration time,
      ParseTime(ReadFile(OwnExecutable().replace_filename("soak-time"))
                    .value_or("20m"),
                absl::Seconds(1)));
  ASSERT_OK_AND_ASSIGN(const Cgroup root, Cgroup::CreateRoot());
  ASSERT_OK_AND_ASSIGN(const Cgroup a, root.CreateChild("a"));
  ASSERT_OK_AND_ASSIGN(const Cgroup b, root.CreateChild("b"));
  ASSERT_OK_AND_ASSIGN(const Cgroup c, root.CreateChild("c"));
  Upheaval upheaval(scratch(), {a.path(), b.path(), c.Nest(4).value()});
  int steps = 0;
  for (const absl::Duration start = MonotonicNow();
       (MonotonicNow() - start) * LabSlowdown() < time; ++steps) {
    ASSERT_OK(upheaval.Step());
    ASSERT_OK(Sleep(absl::Milliseconds(30)));
    ASSERT_TRUE(SchedulerIsLoaded())
        << ReadFile(Path("/") / host::kEjectedFile).value_or("")
        << OutputOf({.argv = {"dmesg"}}).value();
  }
  const std::string log = OutputOf({.argv = {"dmesg"}}).value();
  EXPECT_EQ(FirstComplaint(log), "") << log;
  EXPECT_GT(upheaval.vms_booted(), 2);
  EXPECT_GT(upheaval.restarts(), 2);
  std::cout << steps << " steps, " << upheaval.vms_booted() << " VMs, "
            << upheaval.restarts() << " starts\n";
}

}  // namespace
}  // namespace pvslice
