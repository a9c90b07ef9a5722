// SPDX-License-Identifier: GPL-2.0-or-later
// How pvslice capacity plans its steps, and when it gives a variant up.
#include "experiment/capacity.h"
#include "support/plans.h"

namespace pvslice {
namespace {

using testing::ElementsAre;

absl::StatusOr<Plan> Ladder(const std::string& setting,
                            const std::vector<std::string>& steps) {
  ASSIGN_OR_RETURN(Experiment redis, LoadExperiment("redis", Shipped()));
  redis.runs = 3;
  ASSIGN_OR_RETURN(const Objective objective, ParseObjective("p99=5ms", redis));
  RETURN_IF_ERROR(MakeLadder(setting, steps, &redis));
  return MakePlan(redis, {.objective = objective});
}

TEST(CapacityLadder, ObjectiveIsInTheMetricsUnit) {
  ASSERT_OK_AND_ASSIGN(const Experiment mine,
                       ParseExperiment("command=['x']\n[metric.wait]\nunit='ms'"
                                       "\nbetter='lower'\n[metric.size]",
                                       "mine.toml"));
  for (const auto& [text, metric, limit] :
       std::vector<std::tuple<std::string, std::string, double>>{
           {"p99=5ms", "latency_p99", 5000},
           {"P99.9 <= 800 µs", "latency_p999", 800},
           {"wait=2s", "wait", 2000},
           {"throughput>40", "throughput", 40}}) {
    ASSERT_OK_AND_ASSIGN(const Objective objective, ParseObjective(text, mine));
    EXPECT_EQ(objective.metric, metric);
    EXPECT_DOUBLE_EQ(objective.limit, limit);
  }
  EXPECT_THAT(ParseObjective("p99=5", mine), FailsWith(2, "needs a unit"));
  EXPECT_THAT(ParseObjective("5ms", mine), FailsWith(2, "METRIC=LIMIT"));
  EXPECT_THAT(ParseObjective("p98=5ms", mine), FailsWith(2, "unknown metric"));
  EXPECT_THAT(ParseObjective("size=5", mine), FailsWith(2, "which way"));
}

TEST(CapacityLadder, StepsRiseAndEachEndsBeforeTheNext) {
  ASSERT_OK_AND_ASSIGN(const Plan plan, Ladder("load", {"4x", "1", "2X", "2"}));
  EXPECT_THAT(CaseNames(plan),
              ElementsAre("1x/placement=pinned", "2x/placement=pinned",
                          "4x/placement=pinned"));
  EXPECT_TRUE(
      std::ranges::is_sorted(plan.batches.at(0), {}, &Trial::case_index));
  EXPECT_EQ(Ladder("load", {}).value().cases.back().vms(), 16);
  EXPECT_THAT(CaseNames(Ladder("rate", {"100"}).value()),
              ElementsAre("2x/placement=pinned/rate=100"));
  EXPECT_THAT(Ladder("rate", {}), FailsWith(2, "needs --steps"));
  EXPECT_THAT(Ladder("placement", {"pinned"}), FailsWith(2, "numbers"));
  EXPECT_THAT(Ladder("threads", {"1"}), FailsWith(2, "no setting"));
}

TEST(CapacityLadder, OnlyAClearMissEndsTheClimb) {
  ASSERT_OK_AND_ASSIGN(const Plan plan, Ladder("load", {"1", "2", "4"}));
  const auto gives_up = [&](const std::vector<double>& ms, size_t variant = 0) {
    std::vector<Sample> samples;
    samples.reserve(ms.size());
    for (size_t i = 0; i < ms.size(); ++i) {
      samples.push_back({.case_name = plan.cases[i / 3].name,
                         .variant = "stock",
                         .metrics = {{"latency_p99", 1000 * ms[i]}}});
    }
    return IsOutOfReach(plan, {2, variant, 1}, samples);
  };
  EXPECT_FALSE(gives_up({1, 1, 1, 6, 6, 4}));
  EXPECT_TRUE(gives_up({1, 1, 1, 6, 6, 6}));
  EXPECT_TRUE(gives_up({6, 6, 4, 6, 6, 4}));
  EXPECT_FALSE(gives_up({1, 1, 1, 6, 6, 6}, 1));
}

}  // namespace
}  // namespace pvslice
