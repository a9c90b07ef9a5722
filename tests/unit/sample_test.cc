// SPDX-License-Identifier: GPL-2.0-or-later
// From what a trial observed to the metrics of its sample.
#include "base/printed_metrics.h"
#include "experiment/metrics.h"
#include "harness/repeated.h"
#include "support/plans.h"

namespace pvslice {
namespace {

event::Result Reported(double operations, int64_t latency_ns) {
  event::Result result = {.seconds = 2, .operations = operations};
  result.latency.Record(latency_ns);
  return result;
}

Observation Observed() {
  Observation seen = {
      .elapsed = absl::Seconds(2),
      .counters = {{"holder_preemptions", 10}},
      .guests = {{absl::Seconds(4), absl::Seconds(4), Reported(500, 7000)},
                 {absl::Seconds(3.6), absl::Seconds(4), Reported(80, 1)}}};
  seen.guests[0].result.by_thread = {400, 100};
  return seen;
}

absl::StatusOr<Sample> SampleOf(const Observation& seen,
                                const std::string& file = "workload='locks'",
                                const std::string& variant = "stock") {
  ASSIGN_OR_RETURN(const Plan plan, PlanFrom(file));
  return MakeSample(plan.experiment, plan.cases.at(0),
                    FindVariant(variant).value(), seen);
}

TEST(Metrics, FollowTheirDefinitions) {
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       SampleOf(Observed(), "workload='locks'", "full"));
  for (const auto& [name, value] : std::map<std::string, double>{
           {"throughput", 250},
           {"slowest_thread_throughput", 50},
           {"longest_stall", 7},
           {"cpu_share", 50},
           {"neighbour_cpu_share", 45},
           {"neighbour_share_deficit", 5},
           {"neighbour_throughput_per_cpu_second", 20},
           {"holder_preemptions", 2.5}}) {
    EXPECT_NEAR(sample.metrics.at(name), value, 1e-9) << name;
  }
  EXPECT_NEAR(sample.metrics.at("latency_p99"), 7, 0.01);
}

TEST(Metrics, NeighbourIsOwedNothingOfRealTimeThreadsTime) {
  Observation seen = Observed();
  // A twentieth of the four CPUs, of which the neighbour would have had half.
  seen.realtime = {.wakeup_p99 = absl::Microseconds(30),
                   .cpu_time = seen.elapsed / 5};
  ASSERT_OK_AND_ASSIGN(const Sample sample, SampleOf(seen));
  EXPECT_NEAR(sample.metrics.at("neighbour_cpu_share"), 45, 1e-9);
  EXPECT_NEAR(sample.metrics.at("neighbour_share_deficit"), 2.5, 1e-9);
  EXPECT_EQ(sample.metrics.at("realtime_wakeup_p99"), 30);
}

TEST(Metrics, StockGuestReportsNoHolderPreemptions) {
  EXPECT_FALSE(
      SampleOf(Observed()).value().metrics.contains("holder_preemptions"));
}

TEST(Metrics, UserLocksAreCountedAtBothLevelsUnderOurOwnNames) {
  Observation seen = Observed();
  seen.guests[0].result.metrics = {
      {"guest_holder_preemptions", 12}, {"throughput", 1e9}, {"invented", 1}};
  seen.counters["user_holder_preemptions"] = 6;
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       SampleOf(seen, "workload='user-locks'", "full"));
  EXPECT_EQ(sample.metrics.at("guest_holder_preemptions"), 3);
  EXPECT_EQ(sample.metrics.at("user_holder_preemptions"), 1.5);
  EXPECT_EQ(sample.metrics.at("throughput"), 250);
  EXPECT_FALSE(sample.metrics.contains("invented"));
}

TEST(Metrics, GuestThatDidNothingIsAnErrorAndNotANumber) {
  Observation seen = Observed();
  seen.guests[0].result = {};
  EXPECT_THAT(SampleOf(seen), FailsWith(1, "finished no operation"));
}

TEST(Metrics, LateGeneratorIsWarnedOf) {
  Observation seen = Observed();
  seen.guests[0].result.metrics = {{"generator_late_p99", 1}};
  EXPECT_THAT(SampleOf(seen, "workload='redis'").value().warnings,
              testing::IsEmpty());
  seen.guests[0].result.metrics = {{"generator_late_p99", 5}};
  EXPECT_THAT(SampleOf(seen, "workload='redis'").value().warnings,
              testing::ElementsAre(testing::HasSubstr("load generator")));
}

TEST(Metrics, TenantsAreRankedAndHogsAddedUp) {
  Observation seen = {.elapsed = absl::Seconds(2)};
  for (const int64_t ms : {1, 9, 2}) {
    seen.guests.push_back(
        {absl::Seconds(1), absl::Seconds(1), Reported(100, ms * 1'000'000)});
    seen.guests.back().result.metrics = {{"offered_rate", 50},
                                         {"generator_late_p99", ms}};
  }
  for (int hog = 0; hog < 2; ++hog)
    seen.guests.push_back(
        {absl::Seconds(2), absl::Seconds(2), Reported(600, 1)});
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       SampleOf(seen, "workload='tenants'\ntenants=3\ncpus=2"));
  for (const auto& [name, value] :
       std::map<std::string, double>{{"worst_tenant_p99", 9000},
                                     {"median_tenant_p99", 2000},
                                     {"hog_throughput", 600},
                                     {"throughput", 150},
                                     {"offered_rate", 150},
                                     {"generator_late_p99", 9},
                                     {"cpus_used", 1.5},
                                     {"neighbour_cpu_share", 50}}) {
    EXPECT_NEAR(sample.metrics.at(name), value, value / 100) << name;
  }
}

TEST(OwnMetrics, AreTheNumbersOnTheLastLine) {
  EXPECT_THAT(
      MetricsOnLastLine(
          "{\"no\": 1}\nchatter\r\n {\"a\": 2, \"b\": -1.5e3}\r\n\n")
          .value(),
      testing::ElementsAre(testing::Pair("a", 2), testing::Pair("b", -1500)));
  EXPECT_THAT(MetricsOnLastLine("{\"a\": 1}\ndone\x1b"),
              FailsWith(1, "but it is \"done\\x1b\""));
  EXPECT_THAT(MetricsOnLastLine(""), FailsWith(1, "JSON object of numbers"));
  EXPECT_THAT(MetricsOnLastLine("{\"a\": \"1\"}"),
              FailsWith(1, "\"a\" is string, not a number"));
}

TEST(OwnMetrics, ReplaceWhatWeTimeOfTheCommandButNotWhatTheHostMeasures) {
  const std::string file = "command=['x']\nmetrics='json'";
  Observation seen = Observed();
  seen.guests[0].result.output = "said";
  seen.guests[0].result.metrics = {{"score", 3}, {"latency_p99", 40}};
  ASSERT_OK_AND_ASSIGN(const Sample sample, SampleOf(seen, file));
  EXPECT_EQ(sample.metrics.at("score"), 3);
  EXPECT_EQ(sample.metrics.at("latency_p99"), 40);
  EXPECT_FALSE(sample.metrics.contains("latency_p50"));
  EXPECT_EQ(sample.output, "said");
  EXPECT_FALSE(
      SampleOf(seen, "command=['x']").value().metrics.contains("score"));
  seen.guests[0].result.metrics = {{"cpu_share", 1}};
  EXPECT_THAT(SampleOf(seen, file),
              FailsWith(1, "measures \"cpu_share\" itself"));
}

}  // namespace
}  // namespace pvslice
