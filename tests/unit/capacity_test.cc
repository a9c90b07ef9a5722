// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/capacity.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/compare.h"
#include "report/page.h"
#include "unit/made_up_results.h"
#include "unit/mentions.h"

namespace pvslice {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Loads of 1x to 4x, with as many VMs, and an objective of 4 ms for p99.
class CapacityAnswerTest : public testing::Test {
 protected:
  CapacityAnswerTest() {
    for (int load = 1; load <= 4; ++load) {
      const std::string name = absl::StrCat(load, "x");
      results_.header.cases.push_back({name, "1x", {{"load", name}}, load});
    }
  }

  // A median for each step from the first, and runs at these multiples of it.
  void Add(const std::string& variant, const std::vector<double>& medians_ms,
           const std::vector<double>& runs = {0.9, 1, 1, 1, 1.1}) {
    results_.header.variants.push_back(variant);
    for (size_t step = 0; step < medians_ms.size(); ++step) {
      for (const double factor : runs) {
        results_.samples.push_back(
            {results_.header.cases[step].name,
             variant,
             0,
             0,
             1,
             {{"latency_p99", 1000 * medians_ms[step] * factor}}});
      }
    }
  }

  std::vector<Analysis> Analyses() const {
    return Analyse({results_}, {}).value();
  }
  VariantCapacity Answer() const {
    return FindCapacity(Analyses()[0]).value().variants.at(0);
  }
  std::string Text() const { return AnalysesAsText(Analyses()); }

  Results results_ = {{.experiment = "redis",
                       .accelerator = "kvm",
                       .objective = {"latency_p99", 4000, "load"}}};
};

TEST_F(CapacityAnswerTest, CrossingIsInterpolatedWithAnIntervalFromTheRuns) {
  Add("stock", {1, 2, 8});
  const VariantCapacity answer = Answer();
  EXPECT_EQ(answer.reach, Reach::kBetweenSteps);
  EXPECT_EQ(answer.highest_met()->vms, 2);
  EXPECT_NEAR(answer.crossing.value(), 2.5, 1e-9);
  const CrossingRange range = answer.range.value();
  EXPECT_NEAR(range.low.value(), 2.5 - std::log(1.1) / std::log(4), 1e-9);
  EXPECT_NEAR(range.high.value(), 2.5 - std::log(0.9) / std::log(4), 1e-9);
  EXPECT_THAT(Text(), AllOf(Mentions("Objective", "p99", "4.00 ms"),
                            Mentions("stock", "2x", "2 VMs", "2.00 ms", "3x",
                                     "3 VMs", "8.00 ms"),
                            Mentions("2.5x", "93%", "2.43x", "2.58x")));
}

TEST_F(CapacityAnswerTest, EndsOfTheRangeAreNotExtrapolated) {
  Add("stock", {9, 20});
  Add("tuned", {1, 2});
  Add("full", {1, 1, 2, 3});
  Add("host", {});
  const std::vector<Analysis> analyses = Analyses();
  const Capacity capacity = FindCapacity(analyses[0]).value();
  std::vector<Reach> reaches;
  for (const VariantCapacity& variant : capacity.variants) {
    reaches.push_back(variant.reach);
    EXPECT_FALSE(variant.crossing.has_value()) << variant.variant;
  }
  EXPECT_THAT(reaches,
              testing::ElementsAre(Reach::kBelowLowest, Reach::kBeyondHighest,
                                   Reach::kBeyondHighest, Reach::kNotMeasured));
  EXPECT_THAT(Text(), AllOf(Mentions("stock", "lowest", "1x"),
                            Mentions("steps", "planned"),
                            Mentions("full", "highest", "4x"),
                            Mentions("more than stock", "tuned"),
                            Mentions("host", "no samples"),
                            Not(Mentions("more than", "more than"))));
}

TEST_F(CapacityAnswerTest, MoreVmsAreClaimedOnlyBeyondTheNoise) {
  Add("stock", {1, 8});
  Add("tuned", {1, 2, 3.9, 4.3});
  Add("full", {1, 2, 3.8, 4.2});
  EXPECT_THAT(Text(), AllOf(Mentions("more than stock", "2 more VMs", "tuned"),
                            Not(HasSubstr("more than tuned")),
                            HasSubstr("to above 4x)")));
}

TEST_F(CapacityAnswerTest, StepMetAfterAMissDoesNotCount) {
  Add("stock", {1, 8, 2, 9});
  EXPECT_EQ(Answer().highest_met()->case_name, "1x");
  EXPECT_THAT(Text(), HasSubstr("meets the objective again at load 3x"));
}

TEST_F(CapacityAnswerTest, OneRunGivesNoInterval) {
  Add("stock", {1, 8}, {1});
  EXPECT_FALSE(Answer().range.has_value());
  EXPECT_THAT(Text(), HasSubstr("one run at a step gives no interval"));
}

TEST_F(CapacityAnswerTest, ObjectiveCanBeAFloorOverAnySetting) {
  results_.header.metrics = {{"latency_p99", "points", "higher", "the score"}};
  results_.header.objective.setting = "rate";
  for (CaseInfo& info : results_.header.cases) {
    info.settings = {{"rate", absl::StrCat(1000 * info.vms)}};
    info.vms = 0;
  }
  Add("stock", {16, 8, 2});
  EXPECT_NEAR(Answer().crossing.value(), 2500, 1e-6);
  EXPECT_THAT(Text(), AllOf(HasSubstr("the score at least 4,000 points"),
                            HasSubstr("up to rate 2,000 (the score 8,000")));
}

TEST_F(CapacityAnswerTest, EveryFormatHasTheAnswer) {
  Add("stock", {1, 2, 8});
  const auto json = nlohmann::json::parse(AnalysesAsJson(Analyses()));
  const auto& stock = json["experiments"][0]["capacity"]["variants"][0];
  EXPECT_EQ(stock["highest_met"]["vms"].dump(), "2");
  EXPECT_NEAR(stock["crossing"]["value"].get<double>(), 2.5, 1e-9);
  EXPECT_THAT(AnalysesAsMarkdown(Analyses()),
              HasSubstr("\n- stock meets it up to load 2x"));
  EXPECT_THAT(AnalysesAsPage(Analyses()),
              AllOf(HasSubstr("stock meets it up to load 2x"),
                    HasSubstr(">objective: 4.00 ms</text>")));
}

}  // namespace
}  // namespace pvslice
