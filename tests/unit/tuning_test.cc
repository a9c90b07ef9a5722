// SPDX-License-Identifier: GPL-2.0-or-later
// The search for the best stock host, on hosts whose best is known.
#include "experiment/tuning.h"

#include <set>

#include "experiment/guests.h"
#include "support/plans.h"

namespace pvslice {
namespace {

using testing::ElementsAre;
using testing::Pair;

TuningSpace SpaceFor(Better better) {
  return {.metric = {.name = "score", .better = better}};
}

// Scores 100, less 10 for each of `good` that is set and plus 1 for any other.
TryParameters HostThatLikes(const Parameters& good, int* samples) {
  return [=](const Parameters& tried, int) {
    ++*samples;
    double score = 100;
    for (const auto& parameter : tried)
      score += std::ranges::count(good, parameter) > 0 ? -10 : 1;
    return Sample{.metrics = {{"score", score}, {"neighbour_cpu_share", 49}}};
  };
}

TEST(TunedSearch, FindsEachKindOfSetting) {
  for (const Parameters& good :
       std::vector<Parameters>{{},
                               {{kBaseSlice, "250000"}, {"halt_poll_ns", "0"}},
                               {{kBaseSlice, "10000000"},
                                {kThreadSlice, "100000"},
                                {kPvSchedYield, "off"}}}) {
    int samples = 0;
    ASSERT_OK_AND_ASSIGN(
        const Tuning tuning,
        SearchTuning(SpaceFor(Better::kLower), HostThatLikes(good, &samples)));
    EXPECT_EQ(tuning.parameters, good);
    EXPECT_NEAR(samples, kSearchSamples, 3);
    EXPECT_EQ(tuning.candidates.at(0).metrics.at("neighbour_cpu_share"), 49);
  }
}

TEST(TunedSearch, FollowsTheDirectionAndTriesOnlyWhatTheHostHas) {
  TuningSpace space = SpaceFor(Better::kHigher);
  space.base_slice = space.thread_slice = false;
  int samples = 0;
  EXPECT_THAT(
      SearchTuning(space, HostThatLikes({{"halt_poll_ns", "0"}}, &samples))
          .value()
          .parameters,
      ElementsAre(Pair("halt_poll_ns", "2000000"), Pair(kPvSchedYield, "off")));
}

TEST(TunedSearch, NeitherOneLuckySampleNorAStarvedGuestWins) {
  const auto host = [](const Parameters& tried,
                       int round) -> std::optional<Sample> {
    if (tried.contains(kThreadSlice)) return std::nullopt;
    const bool lucky =
        round == 1 && tried == Parameters{{kBaseSlice, "100000"}};
    return Sample{.metrics = {{"score", lucky ? 1 : tried.empty() ? 50 : 90}}};
  };
  EXPECT_THAT(SearchTuning(SpaceFor(Better::kLower), host).value().parameters,
              ElementsAre());
}

TEST(TunedSearch, FurtherCaseCanChooseOtherwise) {
  int samples = 0;
  const TuningSpace space = SpaceFor(Better::kLower);
  ASSERT_OK_AND_ASSIGN(
      const Tuning first,
      SearchTuning(space, HostThatLikes({{kBaseSlice, "500000"}}, &samples)));
  samples = 0;
  EXPECT_THAT(RunOffTuning(space, first, HostThatLikes({}, &samples))
                  .value()
                  .parameters,
              ElementsAre());
  EXPECT_EQ(samples, kRunOffSamples);
}

TEST(TunedSearch, ChoiceThatLosesOnFreshSamplesGivesWayToTheDefaults) {
  const Tuning chosen = {.parameters = {{kBaseSlice, "10000000"}}};
  const auto confirmed = [&](int rounds_lost) {
    std::set<int> rounds;
    const auto host = [&](const Parameters& tried, int round) {
      EXPECT_GT(round, kSearchSamples);  // Its requests are new.
      rounds.insert(round);
      const double score = std::ssize(rounds) <= rounds_lost ? 70 : 130;
      return Sample{.metrics = {{"score", tried.empty() ? 100 : score}}};
    };
    return ConfirmTuning(SpaceFor(Better::kHigher).metric, chosen, host)
        .value()
        .parameters;
  };
  EXPECT_EQ(confirmed(0), chosen.parameters);
  EXPECT_EQ(confirmed(1), chosen.parameters);
  EXPECT_THAT(confirmed(2), ElementsAre());
  EXPECT_THAT(confirmed(5), ElementsAre());
}

TEST(TunedVariant, IsStockWithItsParametersEachInItsPlace) {
  ASSERT_OK_AND_ASSIGN(
      const Parameters chosen,
      host::ParseTuning({"Base_Slice_NS=500000", "thread_slice_ns=100000",
                         "pv_sched_yield=OFF", "halt_poll_ns=5"}));
  ASSERT_OK_AND_ASSIGN(
      const Variant tuned,
      FindVariant("tuned@halt_poll_ns=0").value().With(chosen));
  EXPECT_FALSE(tuned.needs_patched_host());
  EXPECT_THAT(tuned.parameters, ElementsAre(Pair(kBaseSlice, "500000"),
                                            Pair("halt_poll_ns", "0")));
  EXPECT_EQ(tuned.thread_slice_ns, 100000);
  ASSERT_OK_AND_ASSIGN(const Plan plan,
                       PlanFrom("workload='locks'\ncpu_flags='-avx'"));
  const std::vector<GuestKind> guests =
      GuestsOf(plan.experiment, plan.cases.at(0), tuned);
  EXPECT_EQ(guests.at(0).cpu_flags, "-avx,kvm-pv-sched-yield=off");
  EXPECT_EQ(guests.at(1).cpu_flags, "");

  EXPECT_THAT(host::ParseTuning({"slice_ns=50000"}),
              FailsWith(2, "unknown parameter"));
  EXPECT_THAT(host::ParseTuning({"thread_slice_ns=5"}),
              FailsWith(2, "from 100000"));
  EXPECT_THAT(host::ParseTuning({"base_slice_ns"}),
              FailsWith(2, "whole number"));
}

}  // namespace
}  // namespace pvslice
