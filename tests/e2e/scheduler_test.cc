// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice schedule on Debian's own kernel: what it does for a VM, and how it
// ends.
#include <fcntl.h>
#include <sys/mount.h>

#include <csignal>

#include "base/affinity.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "control/bpf_scheduler.h"
#include "host/task.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using OurScheduler = ScratchTest;

// A vCPU's mean wait for a CPU over the next 300 ms, in microseconds.
double MeanWaitUs(const Vm& vm) {
  const host::SystemFiles files = host::SystemFiles::Open("/").value();
  const std::string task =
      host::TaskFolder(vm.pid(), vm.vcpu_threads().front());
  EXPECT_EQ(Sleep(absl::Milliseconds(100)), absl::OkStatus());
  const host::TaskTimes before = host::ReadTaskTimes(files, task).value();
  EXPECT_EQ(Sleep(absl::Milliseconds(300)), absl::OkStatus());
  const host::TaskTimes after = host::ReadTaskTimes(files, task).value();
  return static_cast<double>(after.wait_ns - before.wait_ns) / 1000 /
         static_cast<double>(after.turns - before.turns);
}

Json VmPolicy(std::vector<std::string> words) {
  words.insert(words.begin(), {"policy", "--json"});
  const ProcessResult result = RunTool(words);
  EXPECT_EQ(result.exit_status, 0) << result.error;
  return Json::parse(result.output).at("vms").at(0);
}

TEST_F(OurScheduler, RunsAVmAsItWakesUnlessItsPolicyIsOff) {
  if (!InLab()) PlainGuestFiles();
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "2", "--speed", "1");
  ServerBesideHog guests(scratch());
  ASSERT_TRUE(SetAffinity(0, {1}));
  ASSERT_OK(guests.StartServer());
  ASSERT_OK(guests.StartHog());
  const Vm& server = guests.server();
  const std::string pid = absl::StrCat(server.pid());
  const double stock = MeanWaitUs(server);
  EXPECT_EQ(RunTool({"policy"}).exit_status, 77);

  // The lab's host cannot write the /etc that it shares.
  ASSERT_EQ(mount("none", "/etc", "tmpfs", 0, nullptr), 0);
  ASSERT_OK_AND_ASSIGN(Process scheduler, StartScheduler());
  EXPECT_LT(MeanWaitUs(server), stock / 10);
  EXPECT_EQ(VmPolicy({pid}).at("effective").size(), 4U);
  EXPECT_THAT(
      RunTool({"top", "--prometheus"}).output,
      testing::ContainsRegex("pvslice_wake_boosts_total[{][^}]*[}] [1-9]"));
  EXPECT_EQ(VmPolicy({pid, "off"}).at("effective"), Json::array());
  EXPECT_GT(MeanWaitUs(server), stock / 4);

  // The VM outlives the scheduler, and so does the choice.
  kill(scheduler.pid(), SIGKILL);
  EXPECT_TRUE(Eventually(
      [] { return !host::WhyNoBpfScheduler(*host::SystemFiles::Open("/")); }));
  EXPECT_GT(MeanWaitUs(server), stock / 4);
  ASSERT_OK_AND_ASSIGN(Process again, StartScheduler());
  EXPECT_GT(MeanWaitUs(server), stock / 4);
  VmPolicy({pid, "default"});
  EXPECT_LT(MeanWaitUs(server), stock / 10);

  ASSERT_EQ(RunTool({"policy", "--stop"}).exit_status, 0);
  EXPECT_TRUE(Eventually([] { return !SchedulerIsLoaded(); }));
  ASSERT_EQ(RunTool({"policy", "--resume"}).exit_status, 0);
  EXPECT_TRUE(Eventually(SchedulerIsLoaded));
  again.Stop();
  EXPECT_EQ(again.Wait().value(), 0);
  EXPECT_FALSE(SchedulerIsLoaded());
}

TEST_F(OurScheduler, OutlastsHotplugAndSaysWhyItWasEjected) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "3");
  const Path log = Write("log", "");
  ASSERT_OK_AND_ASSIGN(const Fd log_fd, Open(log, O_WRONLY | O_APPEND));
  ASSERT_OK_AND_ASSIGN(Process scheduler, StartScheduler(log_fd.get()));
  const ProcessResult second = RunTool({"schedule"});
  EXPECT_EQ(second.exit_status, 77);
  EXPECT_THAT(second.error, testing::HasSubstr("running already"));

  const Spinner one({"/sys/fs/cgroup", {1, 2}}),
      two({"/sys/fs/cgroup", {1, 2}});
  for (const auto& [online, cpus] : {std::pair("0", 1.0), {"1", 2.0}}) {
    ASSERT_OK(WriteFile("/sys/devices/system/cpu/cpu2/online", online));
    ASSERT_OK(Sleep(absl::Milliseconds(300)));
    ASSERT_TRUE(Eventually(SchedulerIsLoaded)) << ReadFile(log).value();
    const absl::Duration before = one.used() + two.used();
    ASSERT_OK(Sleep(absl::Seconds(1)));
    EXPECT_NEAR(absl::ToDoubleSeconds(one.used() + two.used() - before), cpus,
                0.05);
  }

  const Path ejected = Path("/") / host::kEjectedFile;
  EXPECT_FALSE(Exists(ejected));
  ASSERT_OK(WriteFile("/proc/sysrq-trigger", "S"));
  EXPECT_EQ(scheduler.Wait(absl::Seconds(10)).value(), 1);
  EXPECT_THAT(ReadFile(log).value(), testing::HasSubstr("sysrq"));
  EXPECT_THAT(ReadFile(ejected).value(), testing::HasSubstr("sysrq"));
  EXPECT_EQ(RunTool({"schedule", "--", "sh", "-c", "exit 3"}).exit_status, 3);
  EXPECT_FALSE(Exists(ejected));
}

}  // namespace
}  // namespace pvslice
