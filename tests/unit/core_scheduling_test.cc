// SPDX-License-Identifier: GPL-2.0-or-later
// What the setting core_scheduling does to a plan's guests and CPUs.
#include "experiment/cpu_layout.h"
#include "experiment/guests.h"
#include "support/plans.h"

namespace pvslice {
namespace {

using testing::ElementsAre;

class CoreScheduling : public ScratchTest {
 protected:
  // `siblings` has a list for each CPU of the host.
  CpuLayout LayOut(const std::string& settings,
                   const std::vector<std::string>& siblings) {
    std::vector<int> cpus;
    for (int cpu = 0; cpu < std::ssize(siblings); ++cpu) {
      cpus.push_back(cpu);
      Write(absl::StrCat("sys/devices/system/cpu/cpu", cpu,
                         "/topology/thread_siblings_list"),
            siblings[cpu] + "\n");
    }
    return LayOutCpus(PlanFrom("workload='redis'\n" + settings).value(), cpus,
                      scratch());
  }
};

TEST_F(CoreScheduling, EveryVmHasACookieAndNoBatchMixesOnWithOff) {
  ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      PlanFrom("workload='locks'\n[matrix]\ncore_scheduling=['off','on']"));
  EXPECT_THAT(CaseNames(plan),
              ElementsAre("2x/core_scheduling=off", "2x/core_scheduling=on"));
  EXPECT_EQ(plan.batches.size(), 2U);
  for (const Case& each : plan.cases) {
    const auto as_case = testing::Field(&GuestKind::core_scheduling,
                                        each.settings.core_scheduling);
    EXPECT_THAT(GuestsOf(plan.experiment, each, {}),
                ElementsAre(as_case, as_case));
  }
}

TEST_F(CoreScheduling, ClientSkipsTheGuestsCores) {
  const std::vector<std::string> pairs = {"0-1", "0-1", "2-3",
                                          "2-3", "4-5", "4-5"};
  EXPECT_THAT(LayOut("host_cpus=3", pairs).clients, ElementsAre(3));
  const CpuLayout layout = LayOut("host_cpus=3\ncore_scheduling=true", pairs);
  EXPECT_THAT(layout.guests, ElementsAre(0, 1, 2));
  EXPECT_THAT(layout.clients, ElementsAre(4));
  EXPECT_TRUE(layout.guests_share_a_core);
}

TEST_F(CoreScheduling, GuestsOnEveryCoreLeaveTheClientNone) {
  const CpuLayout layout =
      LayOut("host_cpus=2\ncore_scheduling=true", {"0,2", "1,3", "0,2", "1,3"});
  EXPECT_THAT(layout.clients, ElementsAre());
  EXPECT_FALSE(layout.guests_share_a_core);
}

TEST_F(CoreScheduling, LabHasACoreForTheClient) {
  const std::string three = "workload='redis'\nhost_cpus=3\n";
  EXPECT_EQ(LabCpus(PlanFrom(three).value()), 4);
  EXPECT_EQ(LabCpus(PlanFrom(three + "core_scheduling=true").value()), 5);
}

}  // namespace
}  // namespace pvslice
