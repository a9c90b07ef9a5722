// SPDX-License-Identifier: GPL-2.0-or-later
// What our sched_ext scheduler does when one vCPU yields to another.
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <atomic>
#include <future>

#include "base/affinity.h"
#include "base/interrupt.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/real_mode_vm.h"
#include "support/testing.h"

namespace pvslice {
namespace {

// A guest in real mode whose vCPUs do nothing but yield. It uses the hypercall,
// which takes the same way as a PAUSE exit but names its target.
class YieldingGuest {
 public:
  YieldingGuest() {
    const std::array<uint8_t, 19> code = {
        0x66, 0xb8, 11,   0,    0, 0,  // mov eax, KVM_HC_SCHED_YIELD
        0x0f, 0x01, 0xd9,              // vmmcall
        0x80, 0x3e, 0x00, 0x08, 0,     // cmp byte [kStop], 0
        0x74, 0xf0,                    // je back
        0xa2, 0x00, 0x80};             // mov [0x8000], al: outside the memory
    std::ranges::copy(code, vm_.memory().begin());
    EXPECT_EQ(ioctl(vm_.fd(), KVM_CREATE_IRQCHIP, 0), 0);
  }

  // Runs until Stop(). Returns how often the vCPU lost its CPU.
  int64_t RunVcpu(int id, int cpu, uint64_t target) const {
    const Fd vcpu = vm_.AddVcpu(id, {.rbx = target, .rflags = 2});
    const kvm_mp_state state = {KVM_MP_STATE_RUNNABLE};
    EXPECT_EQ(ioctl(vcpu.get(), KVM_SET_MP_STATE, &state), 0);
    EXPECT_TRUE(SetAffinity(0, {cpu}));
    EXPECT_EQ(ioctl(vcpu.get(), KVM_RUN, 0), 0);
    rusage usage = {};
    EXPECT_EQ(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_nivcsw;
  }

  void Stop() { std::atomic_ref(vm_.memory()[kStop]).store(1); }

 private:
  static constexpr size_t kStop = 0x800;

  RealModeVm vm_;
};

// vCPUs 0 and 1 share CPU 0 with a stranger, and yield only to vCPU 2. That one
// shares CPU 1 with vCPU 3, and a yield to oneself does nothing.
TEST(SchedulerYields, SpinnerGivesItsCpuToASiblingAndStrangersKeepTheirShare) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "3", "--speed", "1");
  ASSERT_TRUE(SetAffinity(0, {2}));
  ASSERT_OK_AND_ASSIGN(const Process scheduler, StartScheduler());
  const Spinner stranger({"/sys/fs/cgroup", {0}});
  YieldingGuest guest;
  std::vector<std::future<int64_t>> switches;
  switches.reserve(4);
  for (int id = 0; id < 4; ++id)
    switches.push_back(std::async(std::launch::async, &YieldingGuest::RunVcpu,
                                  &guest, id, id / 2, std::max(id, 2)));

  const absl::Duration time = absl::Milliseconds(400);
  EXPECT_EQ(Sleep(time / 4), absl::OkStatus());
  const absl::Duration before = stranger.used();
  EXPECT_EQ(Sleep(time), absl::OkStatus());
  EXPECT_NEAR(absl::FDivDuration(stranger.used() - before, time), 1.0 / 3,
              0.02);
  guest.Stop();
  // Turns alone would take its CPU less than once in a millisecond.
  EXPECT_GT(switches[0].get(), 600);
}

}  // namespace
}  // namespace pvslice
