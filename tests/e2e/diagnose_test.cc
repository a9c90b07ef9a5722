// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice check and pvslice top, on real VMs with real causes.
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <iostream>

#include "base/affinity.h"
#include "experiment/fleet.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::Contains;

std::vector<std::string> Findings() {
  const ProcessResult result =
      RunTool({"check", "--json", "--interval", "0.2"});
  EXPECT_EQ(result.exit_status, 0) << result.error;
  const Json report = Json::parse(result.output);
  std::cout << report.at("findings") << "\n";  // To explain a failure.
  std::vector<std::string> checks;
  for (const Json& finding : report.at("findings"))
    checks.push_back(finding.at("check"));
  return checks;
}

absl::Status KeepBusy(const Guest& guest, const char* workload) {
  RETURN_IF_ERROR(guest.vm->Send(TestLoad(workload)));
  return guest.vm->Expect<event::Begin>(absl::Seconds(30)).status();
}

using Diagnosis = ScratchTest;

TEST_F(Diagnosis, EachCauseIsNamedAndAHealthyHostIsNot) {
  MOVE_TO_LAB("--cpus", "2");
  ASSERT_OK_AND_ASSIGN(const Cgroup parent, Cgroup::CreateRoot());
  Fleet fleet(PlainGuestFiles(), &parent, {0, 1}, scratch(), absl::Seconds(30));
  const std::vector<GuestKind> both = {
      {.cpus = 2, .memory_mib = 128, .pv_slice = true},
      {.seat = 1, .cpus = 2, .memory_mib = 128}};
  ASSERT_OK_AND_ASSIGN(const std::vector<Guest*> guests, fleet.Provide(both));
  // The first fills both CPUs, so it could hold up even an idle neighbour.
  // This pauses the neighbour until the test needs it.
  ASSERT_OK(fleet.Provide({both[0]}));
  ASSERT_OK(KeepBusy(*guests[0], "locks"));
  EXPECT_THAT(Findings(), testing::IsEmpty());

  ASSERT_OK(parent.SetLimits({.quota = 0.5, .period = absl::Milliseconds(20)}));
  EXPECT_THAT(Findings(), testing::ElementsAre("cpu-quota"));
  ASSERT_OK(parent.SetLimits({}));

  ASSERT_OK(guests[0]->vm->PlaceVcpus({0}, true));
  EXPECT_THAT(Findings(), Contains("stacked-pinning"));
  ASSERT_OK(guests[0]->vm->PlaceVcpus({0, 1}, false));

  {
    ASSERT_OK_AND_ASSIGN(const Process hog,
                         Process::Start({.argv = {"md5sum", "/dev/zero"}}));
    EXPECT_THAT(RunTool({"check", "--interval", "0.2"}).output,
                testing::HasSubstr("host services: md5sum"));
    // The vCPU beside it gets no CPU at all.
    ASSERT_OK(guests[0]->vm->PlaceVcpus({0, 1}, true));
    const sched_param priority = {.sched_priority = 1};
    ASSERT_TRUE(SetAffinity(0, {0}) && SetAffinity(hog.pid(), {1}));
    ASSERT_EQ(sched_setscheduler(hog.pid(), SCHED_FIFO, &priority), 0);
    EXPECT_THAT(Findings(), Contains("real-time-load"));
  }
  ASSERT_TRUE(SetAffinity(0, {0, 1}));
  ASSERT_OK(guests[0]->vm->PlaceVcpus({0, 1}, false));

  ASSERT_OK(fleet.Provide(both));
  ASSERT_OK(KeepBusy(*guests[1], "busy"));
  EXPECT_THAT(Findings(), testing::ElementsAre("crowded-cpuset"));
  const std::string metrics = RunTool({"top", "--prometheus"}).output;
  EXPECT_THAT(metrics, testing::ContainsRegex(
                           "slice_grants_total.vm=\"measured-pv\"[^ ]* [1-9]"));
  EXPECT_THAT(metrics, testing::ContainsRegex(
                           "slice_grants_total.vm=\"neighbour1\"[^ ]* 0"));

  ASSERT_OK(guests[0]->cgroup.SetLimits({.weight = 10}));
  EXPECT_THAT(Findings(), Contains("low-weight"));

  fleet.Dismiss();
  ASSERT_EQ(syscall(SYS_delete_module, "kvm_amd", 0), 0);
  ASSERT_OK_AND_ASSIGN(const Fd module,
                       Open(Built("kernel") + "/kvm-amd.ko", O_RDONLY));
  ASSERT_EQ(syscall(SYS_finit_module, module.get(), "pause_filter_count=0", 0),
            0);
  EXPECT_THAT(Findings(), testing::ElementsAre("pause-exits-off"));
}

}  // namespace
}  // namespace pvslice
