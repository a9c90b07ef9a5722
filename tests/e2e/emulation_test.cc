// SPDX-License-Identifier: GPL-2.0-or-later
// The lab's clock and its emulated SVM, as the real KVM sees them.
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/interrupt.h"
#include "harness/crew.h"
#include "support/in_lab.h"
#include "support/real_mode_vm.h"
#include "support/testing.h"

namespace pvslice {
namespace {

// Vector 0x20 is an IRET.
class TinyGuest {
 public:
  TinyGuest() {
    const std::array<uint8_t, 8> code = {0xcd, 0x20,        // int 0x20
                                         0xa2, 0x00, 0x80,  // mov [0x8000], al
                                         0xeb, 0xf9,        // jmp back
                                         0xcf};             // iret
    std::ranges::copy(code, &vm_.memory()[0x400]);
    vm_.memory()[0x20 * 4] = 0x07;
    vm_.memory()[0x20 * 4 + 1] = 0x04;
    EXPECT_NE(shared_, MAP_FAILED);
  }

  // The reason of its next exit to user space.
  uint32_t Run() const {
    EXPECT_EQ(ioctl(vcpu_.get(), KVM_RUN, 0), 0);
    return static_cast<kvm_run*>(shared_)->exit_reason;
  }

 private:
  RealModeVm vm_;
  Fd vcpu_ = vm_.AddVcpu(0, {.rsp = 0x800, .rip = 0x400, .rflags = 2});
  void* shared_ =
      mmap(nullptr, sizeof(kvm_run), PROT_READ, MAP_SHARED, vcpu_.get(), 0);
};

// The least of several tries, so that no interrupt counts. The lab's clock
// counts instructions, and owes nothing to this machine's speed.
double EmulatedMicroseconds(const std::function<void()>& work) {
  absl::Duration least = absl::InfiniteDuration();
  for (int i = 0; i < 10; ++i) {
    const absl::Duration start = MonotonicNow();
    work();
    least = std::min(least, MonotonicNow() - start);
  }
  return absl::ToDoubleMicroseconds(least);
}

TEST(Emulation, MmioRightAfterAnInterruptIsAnOrdinaryExit) {
  MOVE_TO_LAB("--cpus", "1");
  const TinyGuest guest;
  for (int round = 0; round < 3; ++round) ASSERT_EQ(guest.Run(), KVM_EXIT_MMIO);
}

// 2.4 million instructions, whether they are executed or only charged for.
void ExpectLoopsToTake(double microseconds) {
  const auto executed = [] {
    int left = 1'200'000;
    asm volatile("1: decl %0; jnz 1b" : "+r"(left) : : "cc");
  };
  EXPECT_NEAR(EmulatedMicroseconds(executed) / microseconds, 1, 0.02);
  EXPECT_NEAR(EmulatedMicroseconds([] { Compute(2'400'000); }) / microseconds,
              1, 0.02);
}

TEST(Emulation, EachOfEightCpusHasTheGivenSpeed) {
  MOVE_TO_LAB("--cpus", "8", "--speed", "2.4");
  ExpectLoopsToTake(1000);
}

TEST(Emulation, OneCpuHasTheGivenSpeed) {
  MOVE_TO_LAB("--cpus", "1", "--speed", "1.2");
  ExpectLoopsToTake(2000);
}

TEST(Emulation, ExitsAndChangesOfVcpuCostWhatTheFlagsSay) {
  MOVE_TO_LAB("--cpus", "1", "--speed", "10", "--exit-cost", "100000",
              "--switch-cost", "30000");
  const TinyGuest one;
  const TinyGuest other;
  const auto two_exits = [&](const TinyGuest& second) {
    return EmulatedMicroseconds([&] {
      one.Run();
      second.Run();
    });
  };
  // KVM's own instructions add a little.
  EXPECT_NEAR(two_exits(one), 205, 5);
  EXPECT_NEAR(two_exits(other), 265, 5);
}

}  // namespace
}  // namespace pvslice
