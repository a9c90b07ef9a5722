// SPDX-License-Identifier: GPL-2.0-or-later
// Our sched_ext scheduler as a back end, on a made-up host.
#include "control/bpf_scheduler.h"

#include "base/tree.h"
#include "control/policy_watcher.h"
#include "control/switches.h"
#include "scheduler/scheduler.h"
#include "unit/patched_host.h"

namespace pvslice::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::Pair;

class BpfBackEnd : public PolicyTest {
 protected:
  void Load(const std::string& name) const {
    Write("sys/kernel/sched_ext/state",
          name.empty() ? "disabled\n" : "enabled\n");
    Write("sys/kernel/sched_ext/root/ops", name + "\n");
    MakeDirectories(scratch() / kSchedulerFolder).IgnoreError();
  }
};

TEST_F(BpfBackEnd, TakesChoicesInPlaceOfThePatchedKernel) {
  Load("pvslice");
  ASSERT_EQ(Policy({"db", "co_start=off"}).exit_status, 0);
  EXPECT_THAT(Policy({}).output, testing::Not(HasSubstr("kvm.")));
  ASSERT_EQ(Policy({"--default", "off"}).exit_status, 0);
  const SchedulerChoices choices = SchedulerChoices::Read(files());
  EXPECT_EQ(choices.host_default, 0U);
  EXPECT_THAT(choices.by_pid,
              ElementsAre(Pair(200, kAllMechanisms & ~kCoStart)));
  EXPECT_EQ(Chosen(200), "");
  EXPECT_EQ(Default(), "31");
  EXPECT_EQ(FindBackEnd(scratch())->PolicyOf(200)->effective,
            kRankedYield | kWakeBoost | kSpread);
  EXPECT_THAT(HostSwitches::Acquire(scratch()),
              FailsWith(77, "pvslice-scheduler"));
}

TEST_F(BpfBackEnd, ChoiceEndsWithItsProcess) {
  Load("pvslice");
  Write(Path(kSchedulerFolder) / "100", "123456789 0\n");
  const Path ended = Write(Path(kSchedulerFolder) / "300", "1 0\n");
  EXPECT_THAT(SchedulerChoices::Read(files()).by_pid, ElementsAre());
  EXPECT_FALSE(Exists(ended));
}

TEST_F(BpfBackEnd, GetsTheKeptChoicesWhenItTakesOver) {
  WritePolicyFile("[[rule]]\nname = 'web'\npolicy = 'off'\n");
  PolicyWatcher watcher(files());
  ASSERT_OK(watcher.Step());
  EXPECT_EQ(Chosen(100), "0");
  Load("pvslice");
  ASSERT_OK(watcher.Step());
  EXPECT_THAT(SchedulerChoices::Read(files()).by_pid,
              ElementsAre(Pair(100, 0U)));
}

TEST_F(BpfBackEnd, SaysWhyAHostCannotHaveIt) {
  EXPECT_THAT(WhyNoBpfScheduler(files()), Optional(HasSubstr("no sched_ext")));
  Load("lavd");
  EXPECT_THAT(WhyNoBpfScheduler(files()), Optional(HasSubstr("lavd")));
  EXPECT_STREQ(FindBackEnd(scratch())->name(), "kernel");
  Load("");
  EXPECT_EQ(WhyNoBpfScheduler(files()), std::nullopt);
  Write("sys/devices/system/cpu/isolated", "2-3\n");
  EXPECT_THAT(WhyNoBpfScheduler(files()), Optional(HasSubstr("isolcpus")));
}

TEST_F(BpfBackEnd, RingsFollowTheLastCacheAndSkipOfflineCpus) {
  Write("sys/devices/system/cpu/online", "0-3,5\n");
  for (const int cpu : {0, 1, 2, 3, 5}) {
    const std::string caches =
        absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/cache/");
    Write(caches + "index0/shared_cpu_list", absl::StrCat(cpu));
    Write(caches + "index3/shared_cpu_list", cpu % 2 == 0 ? "0,2,4" : "1,3,5");
  }
  EXPECT_THAT(CacheRing(files(), 6), ElementsAre(2, 3, 0, 5, 4, 1));
}

}  // namespace
}  // namespace pvslice::host
