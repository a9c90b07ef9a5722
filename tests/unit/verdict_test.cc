// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/verdict.h"

#include <cmath>

#include "report/compare.h"
#include "report/page.h"
#include "unit/made_up_results.h"
#include "unit/mentions.h"

namespace pvslice {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class VerdictTest : public testing::Test {
 protected:
  // Multiplies a variant's values of a metric, in every case.
  void Scale(const std::string& variant, const std::string& metric,
             double factor) {
    for (Sample& sample : results_.samples) {
      if (sample.variant == variant) sample.metrics[metric] *= factor;
    }
  }
  void SetEverywhere(const std::string& metric, double value) {
    for (Sample& sample : results_.samples) sample.metrics[metric] = value;
  }
  Verdict First() const {
    const Analysis analysis = Analyse({results_}, {}).value()[0];
    return Verdicts(analysis, Coverage::kBrief).at(0).verdicts.at(0);
  }
  std::string Text() const { return CompareAsText({results_}).value(); }

  Results results_ = MadeUpLatencyResults();
};

TEST_F(VerdictTest, ComparisonOpensWithRealUnitsTunedAloneAndTheNeighbour) {
  EXPECT_THAT(First().headline,
              Mentions("full", "p99", "11.9 ms", "2.50 ms", "tuned", "3.40 ms",
                       "alone", "0.500 ms"));
  EXPECT_THAT(First().details,
              AllOf(Contains(Mentions("stock", "79%", "tuned", "26%")),
                    Contains(Mentions("neighbour", "50%", "stock", "52%",
                                      "tuned", "49%"))));
  const std::string opening = Text().substr(0, Text().find("\ncase 1x\n"));
  EXPECT_THAT(opening, AllOf(Mentions("2x", "pooled", "emulated"),
                             HasSubstr(First().headline)));
  EXPECT_EQ(First().outcome, Outcome::kBetter);
}

TEST_F(VerdictTest, LosingToTunedIsSaid) {
  Scale("tuned", "latency_p99", 0.5);
  EXPECT_THAT(First().details, Contains(HasSubstr("worse than tuned (47%")));
  EXPECT_EQ(First().outcome, Outcome::kMixed);
}

TEST_F(VerdictTest, LossIsSaidEvenWhereTheGuestIsAlone) {
  Scale("full", "latency_p99", 10);
  EXPECT_THAT(First().headline, Mentions("11.9 ms", "25.0 ms", "worse"));
  EXPECT_EQ(First().outcome, Outcome::kWorse);
  EXPECT_THAT(Text(), Mentions("full", "p99", "5.00 ms", "worse"));
}

TEST_F(VerdictTest, NoiseIsNoGain) {
  Scale("full", "latency_p99", 11890.0 / 2500);
  EXPECT_THAT(First().headline, HasSubstr("within noise"));
  EXPECT_THAT(First().details, Contains(HasSubstr("within noise of stock")));
}

TEST_F(VerdictTest, ThreeRunsDecideNothingButHideNoLoss) {
  std::erase_if(results_.samples,
                [](const Sample& sample) { return sample.run > 3; });
  SetEverywhere("latency_p999", 20000);
  Scale("full", "latency_p999", 2);
  EXPECT_EQ(First().outcome, Outcome::kUnclear);
  EXPECT_THAT(First().details,
              AllOf(Contains(HasSubstr("perhaps better than stock")),
                    Contains(Mentions("Perhaps worse:", "p99.9", "20.0 ms",
                                      "40.0 ms"))));
}

TEST_F(VerdictTest, LossesStandBesideGains) {
  results_.header.metrics = {{"hog_throughput", "loops/s", "higher"}};
  SetEverywhere("hog_throughput", 100);
  Scale("full", "hog_throughput", 0.8);
  SetEverywhere("neighbour_share_deficit", 1);
  Scale("full", "neighbour_share_deficit", 6);
  EXPECT_THAT(First().details,
              Contains(Mentions("Worse:", "hog_throughput", "100 loops/s",
                                "80.0 loops/s", "neighbour", "1.00 points",
                                "6.00 points")));
  EXPECT_EQ(First().outcome, Outcome::kMixed);
}

TEST_F(VerdictTest, NeighbourAboveItsShareHasLostNothing) {
  SetEverywhere("neighbour_share_deficit", -10);
  Scale("full", "neighbour_share_deficit", 0.1);
  EXPECT_THAT(Text(), Not(HasSubstr("Worse")));
}

TEST_F(VerdictTest, MetricWithoutADirectionIsNeitherBetterNorWorse) {
  results_.header.headline = "score";
  SetEverywhere("score", 10);
  Scale("full", "score", 3);
  EXPECT_EQ(First().outcome, Outcome::kUnclear);
  EXPECT_THAT(First().details,
              Contains(Mentions("different from stock", "3.00",
                                "different from tuned", "3.00")));
}

TEST_F(VerdictTest, ServerThatFallsBehindIsNamed) {
  Scale("stock", "throughput", 0.5);
  EXPECT_THAT(First().details,
              Contains(Mentions("stock", "did not keep up", "800 requests/s",
                                "1,600 requests/s")));
}

TEST_F(VerdictTest, BaselineWithoutValuesIsNotReplacedInSilence) {
  Scale("stock", "latency_p99", NAN);
  EXPECT_THAT(First().details, Contains(HasSubstr("stock, has no value")));
}

TEST_F(VerdictTest, ControlThatDiffersIsAWarningAndNoGain) {
  for (Sample& sample : results_.samples) {
    if (sample.variant == "tuned") sample.variant = "stock#2";
  }
  EXPECT_THAT(Text(), Mentions("stock#2", "p99", "71%", "significant"));
}

TEST_F(VerdictTest, WithoutFullEveryVariantIsJudged) {
  std::erase_if(results_.samples,
                [](const Sample& sample) { return sample.variant == "full"; });
  EXPECT_EQ(First().variant, "tuned");
  EXPECT_THAT(First().headline, Mentions("p99", "11.9 ms", "3.40 ms"));
}

TEST_F(VerdictTest, MostCompleteOfOurVariantsLeads) {
  for (const std::string ours : {"host", "slice", "full@slice_ns=20000"}) {
    results_ = MadeUpLatencyResults();
    for (const Sample& sample : MadeUpLatencyResults().samples) {
      if (sample.variant != "tuned") continue;
      results_.samples.emplace_back(sample).variant = "yield";
    }
    results_.header.variants = {"stock", "tuned", "yield", ours};
    for (Sample& sample : results_.samples) {
      if (sample.variant == "full") sample.variant = ours;
    }
    EXPECT_EQ(First().variant, ours);
    EXPECT_THAT(AnalysesAsPage(Analyse({results_}, {}).value()),
                HasSubstr(">The same for tuned, yield<"));
  }
}

TEST_F(VerdictTest, ProgramThatReportsItsOwnLatencyIsJudgedByIt) {
  results_.header.headline.clear();
  results_.header.environment["client"] = "./client";
  for (Sample& sample : results_.samples) sample.metrics.erase("offered_rate");
  // With a histogram, the latency is only that of whole runs of the client.
  EXPECT_THAT(First().headline, HasSubstr("throughput"));
  for (Sample& sample : results_.samples) sample.latency.clear();
  EXPECT_THAT(First().headline, Mentions("p99", "11.9 ms", "2.50 ms"));
  results_.header.headline = "throughput";
  EXPECT_THAT(First().headline, HasSubstr("throughput"));
}

TEST_F(VerdictTest, OfferedRateIsJudgedByLatencyAndTunedsAimIsSaid) {
  results_.tunings = {{"2x/placement=pooled", {}, {{}, {}}}};
  EXPECT_THAT(Text(), Not(HasSubstr("chosen for throughput")));
  results_.header.headline.clear();
  EXPECT_THAT(Text(), AllOf(Mentions("p99", "11.9 ms", "2.50 ms"),
                            HasSubstr("chosen for throughput")));
}

}  // namespace
}  // namespace pvslice
