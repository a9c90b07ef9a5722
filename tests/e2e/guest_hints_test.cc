// SPDX-License-Identifier: GPL-2.0-or-later
// What the guest's kernel tells the host, besides that it holds a spinlock.
#include "absl/strings/match.h"
#include "base/interrupt.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using GuestHints = ScratchTest;

TEST_F(GuestHints, SectionStaysOpenUntilAWakeQueueIsDrained) {
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm,
                       BootTestGuest(TestGuestSpec(scratch())));
  EXPECT_EQ(RunScript(*vm, R"(
      mount -t debugfs none /sys/kernel/debug
      grep -x '1 1 0' /sys/kernel/debug/wake_q_depths
      echo N >/sys/module/pv_slice/parameters/wake_q
      grep -x '0 0 0' /sys/kernel/debug/wake_q_depths)")
                .value(),
            0);
}

// Does a guest make the hypercall KVM_SLICE_WAIT, within a second of that load?
absl::StatusOr<bool> NamesWhomItWaitsFor(Vm& vm, const request::Run& load) {
  const Path tracing = "/sys/kernel/tracing";
  const Path hypercall = tracing / "events/kvm/kvm_hypercall";
  RETURN_IF_ERROR(StartLoad(vm, load));
  RETURN_IF_ERROR(
      WriteFile(hypercall / "filter", "nr == 0x4b564d70 && a0 == 1"));
  RETURN_IF_ERROR(WriteFile(hypercall / "enable", "1"));
  for (int i = 0; i < 50; ++i) {
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(20)));
    ASSIGN_OR_RETURN(const std::string trace, ReadFile(tracing / "trace"));
    if (absl::StrContains(trace, "kvm_hypercall")) return true;
  }
  return false;
}

class WaitingGuest : public ScratchTest,
                     public testing::WithParamInterface<std::string> {};

// The head of a lock's queue has no CPU to name, so two vCPUs would not do.
TEST_P(WaitingGuest, NamesThePreemptedCpu) {
  MOVE_TO_LAB("--cpus", "3");
  VmSpec spec = TestGuestSpec(scratch());
  spec.cpus = 4;
  spec.host_cpus = {0, 1, 2};
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, BootTestGuest(spec));
  request::Run load = TestLoad(GetParam());
  load.job.settings["threads"] = "4";
  EXPECT_TRUE(NamesWhomItWaitsFor(*vm, load).value());
}

INSTANTIATE_TEST_SUITE_P(Workloads, WaitingGuest,
                         testing::Values("ipi", "locks"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace pvslice
