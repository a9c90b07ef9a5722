// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/profile.h"

#include "agent/wait_loops.h"
#include "base/json_lines.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TraceEvent Switch(int cpu, int at_us, int from, bool preempted, int to) {
  return {from, cpu, at_us, TraceEvent::Switch{from, to, preempted}};
}

// vCPU 1 is preempted with a lock. vCPU 0 spins on it, halts, and is kicked.
Profile PreemptedHolder() {
  return MakeProfile({Switch(0, 0, 0, true, 10),
                      Switch(1, 0, 0, true, 11),
                      {10, 0, 100, TraceEvent::GuestExit{.rip = 0x500}},
                      {11, 1, 100, TraceEvent::HolderPreempted{}},
                      Switch(1, 100, 11, true, 20),
                      {10, 0, 400, TraceEvent::GuestExit{.rip = 0x1010}},
                      Switch(0, 400, 10, false, 0),
                      Switch(1, 900, 20, true, 11),
                      {11, 1, 1000, TraceEvent::Kick{.apic_id = 0}},
                      {11, 1, 1000, TraceEvent::Wakeup{10}}},
                     {.measured = {10, 11},
                      .neighbours = {{20}},
                      .loops = {{0x1000, 0x1100, false}}});
}

TEST(Profiles, SplitEachVcpusTime) {
  const std::map<std::string, double> split = TimeSplit(PreemptedHolder());
  EXPECT_NEAR(split.at("time_useful"), 15, 0.01);
  EXPECT_NEAR(split.at("time_spinning"), 15, 0.01);
  EXPECT_NEAR(split.at("time_halted_on_holder"), 30, 0.01);
  EXPECT_NEAR(split.at("time_runnable"), 40, 0.01);
  EXPECT_EQ(split.at("time_idle"), 0);
}

TEST(Profiles, SayWhoWaitedForWhom) {
  const Profile profile = PreemptedHolder();
  EXPECT_NEAR((profile.waits.at({0, 1})), 800, 0.01);
  EXPECT_THAT(ProfileAsText(profile), testing::HasSubstr("vCPU 1: 0.8"));
}

TEST(Profiles, ExportTheHolderAndItsNeighbour) {
  const Profile profile = PreemptedHolder();
  ASSERT_EQ(Excerpt(profile).marks.size(), 1U);
  EXPECT_EQ(Excerpt(profile).marks[0].what, "holder preempted");
  const Json events = Json::parse(ProfileAsPerfetto(profile)).at("traceEvents");
  EXPECT_TRUE(std::any_of(events.begin(), events.end(), [](const Json& event) {
    return event.at("name") == "neighbour 0 running" && event.at("ts") == 100 &&
           event.at("dur") == 800;
  }));
}

TEST(Profiles, WaitLoopsEndAtTheNextSymbol) {
  EXPECT_THAT(FindWaitLoops("10 T other\n20 T osq_lock\n20 t alias\n30 t "
                            "smp_call_function_many_cond\n48 T last\n"),
              testing::ElementsAre(testing::FieldsAre(32, 48, false),
                                   testing::FieldsAre(48, 72, true)));
}

}  // namespace
}  // namespace pvslice
