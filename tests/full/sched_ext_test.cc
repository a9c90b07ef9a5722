// SPDX-License-Identifier: GPL-2.0-or-later
// A host that sched_ext schedules. Of the lab's kernels, only 6.12 has it.
#include <sys/prctl.h>

#include "base/interrupt.h"
#include "control/back_end.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using SchedExt = ScratchTest;

TEST_F(SchedExt, TurnsEveryMechanismOffUntilItIsUnloaded) {
  MOVE_TO_LAB("--cpus", "2", "--linux", "6.12");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm,
                       BootTestGuest(TestGuestSpec(scratch())));
  ASSERT_OK(CheckGrants(*vm));

  // It arrives while grants and borrowed runs are in flight.
  ASSERT_OK(StartLockLoad(*vm));
  ASSERT_OK_AND_ASSIGN(
      Process scheduler,
      Process::Start(
          {.argv = {OwnExecutable().replace_filename("with_sched_ext"), "sh",
                    "-c", ": >loaded; until [ -e done ]; do sleep 0.1; done"},
           .directory = scratch()}));
  for (int i = 0; i < 200 && !Exists(scratch() / "loaded"); ++i)
    ASSERT_OK(Sleep(absl::Milliseconds(50)));
  ASSERT_TRUE(Exists(scratch() / "loaded"));

  // Its turns are long, so it can be a while before a vCPU waits for another.
  uint64_t waits = 0;
  for (int i = 0; i < 50 && waits == 0; ++i) {
    ASSERT_OK_AND_ASSIGN(const Counters counted, CountAWhile(*vm));
    waits = counted.at("pause_exits") + counted.at("halt_exits");
    for (const char* name : {"slice_grants", "ranked_yield_attempts",
                             "borrowed_runs", "wake_boosts", "co_starts"})
      EXPECT_EQ(counted.at(name), 0U) << name;
  }
  EXPECT_GT(waits, 0U);
  const Json listing = Json::parse(RunTool({"policy", "--json"}).output);
  EXPECT_EQ(listing.at("vms").at(0).at("effective"), Json::array());

  Write("done", "");
  ASSERT_EQ(scheduler.Wait(absl::Seconds(30)).value(), 0);
  EXPECT_GT(CountAWhile(*vm).value().at("slice_grants"), 0U);
}

TEST_F(SchedExt, OursStepsAsideForCoreScheduling) {
  MOVE_TO_LAB("--cpus", "2", "--smt", "--linux", "6.12");
  ASSERT_OK_AND_ASSIGN(Process scheduler, StartScheduler());
  EXPECT_STREQ(host::FindBackEnd()->name(), "bpf");
  const Spinner spinner({"/sys/fs/cgroup", {0, 1}});
  ASSERT_EQ(prctl(PR_SCHED_CORE, PR_SCHED_CORE_CREATE, spinner.pid(),
                  PR_SCHED_CORE_SCOPE_THREAD_GROUP, 0),
            0);
  EXPECT_EQ(scheduler.Wait(absl::Seconds(10)).value(), 77);
  EXPECT_STREQ(host::FindBackEnd()->name(), "kernel");

  const ProcessResult refused = RunTool({"schedule", "--", "true"});
  EXPECT_EQ(refused.exit_status, 77);
  EXPECT_THAT(refused.error, testing::HasSubstr("core scheduling"));
}

}  // namespace
}  // namespace pvslice
