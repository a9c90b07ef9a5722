// SPDX-License-Identifier: GPL-2.0-or-later
// The kernel's selftests, on the real KVM. A skip (status 4) fails here.
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "build/flavour.h"
#include "support/in_lab.h"
#include "support/selftest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

class Selftests : public SeriesTest {};

TEST_P(Selftests, SliceExtension) {
  MOVE_TO_LAB("--cpus", "2", "--linux", GetParam());
  // Only the first series is configured with swap.
  const bool swaps = Exists("/proc/swaps");
  EXPECT_EQ(swaps, GetParam() == kLinuxSeries[0]);
  for (const char* step : {"mkswap", "swapon"}) {
    if (!swaps) break;
    ASSERT_OK(OutputOf({.argv = {step, "/dev/ram0"}}));
  }
  ExpectPassBut("slice_test", /*skips=*/swaps ? 0 : 1);

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/slice_ns", "0"));
  for (const char* name :
       {"grant_is_given_back", "grant_expires_and_backs_off"}) {
    EXPECT_THAT(Selftest({"slice_test", name}).error,
                HasSubstr("Gave up waiting for vcpu_get_stat(vcpu, slice_"));
  }
  EXPECT_FALSE(WriteFile("/sys/module/kvm/parameters/slice_ns", "100001").ok());
}

TEST_P(Selftests, RankedYield) {
  MOVE_TO_LAB("--cpus", "2", "--linux", GetParam());
  EXPECT_THAT(Passed({"ranked_yield_test"}), HasSubstr("holder_is_chosen"));

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/spread", "N"));
  EXPECT_THAT(Selftest({"ranked_yield_test", "stacked_vcpus_are_parted"}).error,
              HasSubstr("The vCPUs were parted in"));

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/ranked_yield", "N"));
  EXPECT_THAT(
      Selftest({"ranked_yield_test", "pause_exit_lends_a_cpu"}).error,
      HasSubstr(
          "Gave up waiting for vcpu_get_stat(t.vcpus[1], borrowed_runs)"));

  // This lab has no SMT.
  const ProcessResult skipped = Selftest({"slice_core_test"});
  EXPECT_EQ(skipped.exit_status, 4);
  EXPECT_THAT(skipped.output, HasSubstr("# SKIP there is no SMT"));
}

TEST_P(Selftests, Policy) {
  MOVE_TO_LAB("--cpus", "2", "--linux", GetParam());
  Passed({"slice_policy_test"});
}

TEST_P(Selftests, CoreScheduling) {
  MOVE_TO_LAB("--cpus", "4", "--smt", "--linux", GetParam());
  Passed({"slice_core_test"});

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/wake_boost", "N"));
  const ProcessResult off =
      Selftest({"slice_core_test", "woken_vcpu_takes_the_core"});
  EXPECT_EQ(off.exit_status, 1);
  EXPECT_THAT(off.output, HasSubstr("not ok 1 woken_vcpu_takes_the_core"));
  EXPECT_THAT(off.error, HasSubstr("were slow"));

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/slice_ns", "0"));
  EXPECT_THAT(Selftest({"slice_core_test", "holder_gets_grants"}).error,
              HasSubstr("Gave up waiting for"));
}

TEST_P(Selftests, WakeBoost) {
  MOVE_TO_LAB("--cpus", "3", "--linux", GetParam());
  Passed({"wake_boost_test"});

  const Path switches = "/sys/module/kvm/parameters";
  const auto failure = [](const char* name) {
    return Selftest({"wake_boost_test", name}).error;
  };
  ASSERT_OK(WriteFile(switches / "spread", "N"));
  EXPECT_THAT(failure("io_thread_leaves_a_vcpus_cpu"), HasSubstr("It left in"));
  EXPECT_THAT(failure("woken_thread_takes_an_idle_cpu"),
              HasSubstr("It moved in"));
  ASSERT_OK(WriteFile(switches / "spread", "Y"));
  ASSERT_OK(WriteFile(switches / "wake_boost", "N"));
  for (const char* name : {"woken_vcpu_runs_at_once", "io_thread_runs_at_once"})
    EXPECT_THAT(failure(name), HasSubstr("were slow")) << name;

  // The documented way back to a stock host does not name this switch.
  ASSERT_OK(WriteFile(switches / "wake_boost", "Y"));
  ASSERT_OK(WriteFile(switches / "ranked_yield", "N"));
  EXPECT_THAT(failure("woken_vcpu_runs_at_once"), HasSubstr("were slow"));
}

TEST_P(Selftests, Polling) {
  MOVE_TO_LAB("--cpus", "2", "--speed", "2.4", "--linux", GetParam());
  Passed({"slice_poll_test"});

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/wake_boost", "N"));
  EXPECT_THAT(Selftest({"slice_poll_test", "brief_halt_keeps_the_cpu"}).error,
              HasSubstr("Polling ended"));
}

TEST_P(Selftests, CoStart) {
  MOVE_TO_LAB("--cpus", "3", "--linux", GetParam());
  Passed({"co_start_test"});

  const Path switches = "/sys/module/kvm/parameters";
  const auto failure = [](const char* name) {
    return Selftest({"co_start_test", name}).error;
  };
  // Without co-start, the CPUs still fall into step now and then by chance.
  const auto meeting_failures = [&] {
    std::string errors;
    for (int tries = 0;
         tries < 6 && !absl::StrContains(errors, "of the fair rate"); ++tries)
      errors += failure("waiting_vcpus_run_together");
    return errors;
  };
  ASSERT_OK(WriteFile(switches / "co_start", "N"));
  EXPECT_THAT(meeting_failures(), HasSubstr("of the fair rate"));
  EXPECT_THAT(failure("waiter_keeps_its_slice_for_the_next_turn"),
              HasSubstr("It forfeited its slice"));

  ASSERT_OK(WriteFile(switches / "co_start", "Y"));
  ASSERT_OK(WriteFile(switches / "ranked_yield", "N"));
  EXPECT_THAT(meeting_failures(), HasSubstr("of the fair rate"));
}

TEST_P(Selftests, Shares) {
  MOVE_TO_LAB("--cpus", "3", "--linux", GetParam());
  Passed({"slice_share_test"});
}

TEST(ParallelLab, CpusLeaveEachOthersStateAlone) {
  MOVE_TO_LAB("--cpus", "2", "--parallel");
  Passed({"ranked_yield_test", "exits_survive_a_busy_fpu_next_door"});
}

TEST_P(Selftests, BoundsHoldUnderEveryPreemptionModel) {
  MOVE_TO_LAB("--cpus", "3", "--linux", GetParam());
  EXPECT_THAT(Passed({"slice_bounds_test"}), HasSubstr("cpu_max_holds"));

  // It reads "none (voluntary) full", and the one in brackets has just had them
  // all.
  const Path knob = "/sys/kernel/debug/sched/preempt";
  ASSERT_OK_AND_ASSIGN(const std::string offered, ReadFile(knob));
  const std::vector<std::string> models =
      absl::StrSplit(offered, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  EXPECT_GT(models.size(), 1U);
  for (const std::string& model : models) {
    if (model.starts_with("(")) continue;
    SCOPED_TRACE(model);
    ASSERT_OK(WriteFile(knob, model));
    Passed({"slice_bounds_test", "grant_ends_on_time",
            "real_time_task_is_never_passed_over",
            "deadline_task_is_never_passed_over", "sleeping_sheds_no_debt"});
  }
}

TEST_P(Selftests, ConcurrencyIdsCompact) {
  MOVE_TO_LAB("--linux", GetParam());
  EXPECT_THAT(Passed({"mm_cid_compaction_test"}), HasSubstr("pass:2 fail:0"));
}

INSTANTIATE_FOR_EACH_SERIES(Selftests);

// Only the first exit is certain: KVM then widens the window, and at this
// mode's speed a host tick can restart the count before it runs out.
TEST(ParallelLab, PauseLoopsExitThereToo) {
  Built("selftests");
  MOVE_TO_LAB("--cpus", "2", "--parallel");
  Passed({"ranked_yield_test", "pause_loop_exits"});
}

}  // namespace

}  // namespace pvslice
