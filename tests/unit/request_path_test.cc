// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/request_path.h"

#include "support/testing.h"

namespace pvslice {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TraceEvent Handover(int cpu, int at_us, int from, bool preempted, int to) {
  return {from, cpu, at_us, TraceEvent::Switch{from, to, preempted}};
}

TraceEvent Wake(int at_us, int thread) {
  return {0, 0, at_us, TraceEvent::Wakeup{thread}};
}

// vhost passes the request on at once, and vCPU 1 then waits out a neighbour.
// Meanwhile vhost is woken again, for another request.
std::vector<RequestPath> Follow(const std::vector<SlowRequest>& requests) {
  return FollowRequests(
      {Handover(1, 0, 0, true, 20), Wake(130, 30),
       Handover(0, 140, 0, true, 30), Wake(170, 11),
       Handover(0, 180, 30, false, 0), Wake(500, 30),
       Handover(0, 520, 0, true, 30), Handover(0, 550, 30, false, 0),
       Handover(1, 2170, 20, true, 11), Handover(1, 2470, 11, false, 20),
       Wake(3000, 10)},
      {.measured = {10, 11}, .neighbours = {{20}}, .vhost = {30}}, requests);
}

TEST(RequestPaths, GoFromWhenARequestWasDueToItsReply) {
  const std::vector<RequestPath> paths = Follow({{100, 120, 2500}});
  ASSERT_EQ(paths.size(), 1U);
  EXPECT_THAT(
      paths[0],
      ElementsAre(
          FieldsAre(Stage::kClientLate, 20, "the client is late"),
          FieldsAre(Stage::kAsleep, 10, "the VM sleeps"),
          FieldsAre(Stage::kVhostWaits, 10, "vhost waits for an idle CPU"),
          FieldsAre(Stage::kVhostRuns, 30, "vhost runs on CPU 0"),
          FieldsAre(Stage::kVcpuWaits, 2000, "vCPU 1 waits behind a neighbour"),
          FieldsAre(Stage::kGuestRuns, 300, "vCPU 1 runs on CPU 1"),
          FieldsAre(Stage::kAsleep, 30, "the VM sleeps")));
  EXPECT_THAT(PathsAsText(paths), testing::HasSubstr("took 2400 µs"));
}

TEST(RequestPaths, AverageIntoMetrics) {
  const std::map<std::string, double> split =
      TailSplit(Follow({{100, 120, 2500}, {1170, 1170, 2470}}));
  EXPECT_EQ(split.at("tail_vcpu_waits"), 1500);
  EXPECT_EQ(split.at("tail_guest_runs"), 300);
  EXPECT_EQ(split.at("tail_client_late"), 10);
}

TEST(RequestPaths, LeaveOutWhatTheTraceDoesNotCover) {
  EXPECT_THAT(TailSplit(Follow({{-5, 0, 900}, {2900, 2900, 3001}})),
              testing::IsEmpty());
}

}  // namespace
}  // namespace pvslice
