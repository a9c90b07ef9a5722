// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/compare.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/printable.h"
#include "unit/made_up_results.h"
#include "unit/mentions.h"

namespace pvslice {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::vector<Analysis> Analysed(const Results& results,
                               const AnalysisOptions& options = {}) {
  return Analyse({results}, options).value();
}

// The text output with single spaces between its columns.
std::string Squeezed(const Results& results) {
  return absl::StrJoin(
      absl::StrSplit(CompareAsText({results}).value(), ' ', absl::SkipEmpty()),
      " ");
}

// Throughput alone, for two variants.
Results Pairs(const std::vector<double>& first,
              const std::vector<double>& second,
              const std::string& second_name = "b") {
  Results results = {{.experiment = "e", .accelerator = "kvm"}};
  for (const double value : first) {
    results.samples.push_back({"c", "a", 0, 0, 1, {{"throughput", value}}});
  }
  for (const double value : second) {
    results.samples.push_back(
        {"c", second_name, 0, 0, 1, {{"throughput", value}}});
  }
  return results;
}

TEST(PrintableTest, SpellsOutControlsAndReplacesMalformedBytes) {
  EXPECT_EQ(Printable("é\x1b[2J\n\xc2\x9b"), "é\\x1b[2J\\x0a\\x9b");
  EXPECT_EQ(ValidUtf8("\xc0\x80 \xed\xa0\x80 \xe2\x82"),
            "\uFFFD\uFFFD \uFFFD\uFFFD\uFFFD \uFFFD\uFFFD");
  EXPECT_EQ(DisplayWidth("µs 仮想"), 7);
}

TEST(PrintableTest, SpellsOutNoncharacters) {
  EXPECT_EQ(Printable("\uFFFE\uFFFF\uFDD0\U0001FFFF\uFFFD"),
            "\\ufffe\\uffff\\ufdd0\\U0001ffff\uFFFD");
}

TEST(PrintableTest, WidthsComeFromUnicode) {
  EXPECT_EQ(DisplayWidth("\U00020000\u231A"), 4);    // A rare Han; a watch.
  EXPECT_EQ(DisplayWidth("\u0E01\u0E31\u200B"), 1);  // Thai, with a mark.
}

TEST(CompareTest, ThroughputComesWithSharesAndTheFairRate) {
  EXPECT_THAT(
      Squeezed(MadeUpResults()),
      AllOf(
          HasSubstr("stock 1,000 5 40.0% 60.0% 50.0% [49.0, 51.0]\n"),
          HasSubstr(
              "observe 1,000 ~ 1.00× [0.97, 1.03] 1.000 5 40.0% 60.0% 50.0%"),
          HasSubstr("full 1,500 1.50× [1.47, 1.54] 0.008 5 49.0% 51.0% 75.0%"),
          HasSubstr("slice_grants 0 0 1,500\n"), Not(HasSubstr("exits"))));
}

TEST(CompareTest, FairRateNeverExceedsTheRateAlone) {
  Results results = MadeUpResults();
  for (Sample& sample : results.samples) sample.metrics["cpus_entitled"] = 8;
  EXPECT_NEAR(
      Analysed(results)[0].cases[1].variants[0].fair_rate_percent.value().value,
      25, 1e-9);
}

TEST(CompareTest, MetricsBaselineIsTheFirstVariantThatHasIt) {
  EXPECT_THAT(
      Squeezed(MadeUpResults()),
      HasSubstr("(per CPU-second) observe 200 full 0 0× [0, 0] 0.008 5"));
}

TEST(CompareTest, DeficitAndZeroBaselinesAreShownAsDifferences) {
  EXPECT_THAT(Squeezed(MadeUpResults()),
              HasSubstr("full -1.00 +9.00 [+6.00, +12.0]"));
  EXPECT_THAT(Squeezed(Pairs({0, 0, 0, 0}, {5, 5, 5, 5, 5})),
              HasSubstr("b 5.00 +5.00 [+5.00, +5.00] 0.008 4+5"));
}

TEST(CompareTest, TooFewRunsAreSaidToBeTooFew) {
  EXPECT_THAT(
      Squeezed(Pairs({1, 1, 1}, {2, 3, 4})),
      AllOf(HasSubstr("~ 3.00× [2.00, 4.00]* 0.100"),
            HasSubstr("in too few runs to be sure"),
            HasSubstr("fewer than 4 of each variant no difference can be")));
  EXPECT_THAT(Squeezed(Pairs({1}, {2})), HasSubstr("b 2.00 ~ 2.00× 1.000 1\n"));
  EXPECT_THAT(Squeezed(Pairs({1, 1, 1, 1}, {2, 3, 4, 5})),
              Not(HasSubstr("few runs")));
}

TEST(CompareTest, EveryFormatSaysWhenResultsAreEmulated) {
  for (const auto format :
       {AnalysesAsText, AnalysesAsMarkdown, AnalysesAsCsv}) {
    EXPECT_THAT(format(Analysed(MadeUpResults())), HasSubstr("emulated"));
    EXPECT_THAT(format(Analysed(Pairs({1}, {2}))), Not(HasSubstr("emulated")));
  }
  EXPECT_THAT(AnalysesAsJson(Analysed(MadeUpResults())),
              HasSubstr("\"emulated\": true"));
}

TEST(CompareTest, CsvRowsAllHaveTheHeadersColumns) {
  const std::string csv = AnalysesAsCsv(Analysed(MadeUpResults()));
  EXPECT_THAT(
      csv,
      StartsWith("experiment,case,metric,baseline,variant,n,baseline_median,"
                 "variant_median,ratio,ratio_low,ratio_high,p,"));
  EXPECT_THAT(csv,
              HasSubstr("\nlocks,2x,throughput,stock,full,5,1000,1500,1.5,"));
  const std::vector<std::string> lines =
      absl::StrSplit(csv, '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    EXPECT_EQ(std::count(line.begin(), line.end(), ','),
              std::count(lines[0].begin(), lines[0].end(), ','))
        << line;
  }
}

TEST(CompareTest, JsonHasEveryCounterAndNullForAnUnboundedRatio) {
  const auto first_case = [](const Results& results) {
    return nlohmann::json::parse(
               AnalysesAsJson(Analysed(results)))["experiments"][0]["cases"]
        .back();
  };
  EXPECT_EQ(
      first_case(MadeUpResults())["variants"][2]["counters"]["exits"].dump(),
      "5");
  EXPECT_EQ(first_case(Pairs({0, 2, 2},
                             {1, 1, 1}))["metrics"][0]["variants"][1]["ratio"]
                .dump(),
            R"({"confidence":0.9,"high":null,"low":0.5,"value":0.5})");
}

TEST(CompareTest, NamesStayText) {
  const auto analyses = Analysed(Pairs({1}, {2}, "=a,\"b\"|<i>[c](d)\x1b\n"));
  EXPECT_THAT(AnalysesAsText(analyses), HasSubstr(R"((d)\x1b\x0a )"));
  EXPECT_THAT(AnalysesAsCsv(analyses),
              HasSubstr(R"(,"'=a,""b""|<i>[c](d)\x1b\x0a",)"));
  EXPECT_THAT(AnalysesAsMarkdown(analyses),
              HasSubstr(R"("b"\|&lt;i>[c]\(d)\\x1b\\x0a |)"));
}

TEST(CompareTest, NameCannotStartAMarkdownList) {
  Results results = Pairs({1}, {2}, "1. b");
  results.header.objective = {"throughput", 1, "load"};
  EXPECT_THAT(AnalysesAsMarkdown(Analysed(results)), HasSubstr("- 1\\. b "));
}

TEST(CompareTest, DescriptionOfSeveralLinesIsOneParagraph) {
  Results results = Pairs({1}, {2});
  results.header.description = "one\r\n\ttwo\x1b\n";
  EXPECT_THAT(Squeezed(results), StartsWith("e: one two\\x1b\n"));
  EXPECT_THAT(AnalysesAsMarkdown(Analysed(results)), HasSubstr(" one two"));
}

TEST(CompareTest, HeadlineTableLeadsAndOpenLoopLoadHasNoFairRate) {
  const std::string text = Squeezed(MadeUpLatencyResults());
  EXPECT_THAT(
      text, AllOf(HasSubstr("pooled\n latency_p99 (ms) median"),
                  HasSubstr("full 2.50 0.21× "), Not(HasSubstr("fair rate"))));
  // Programs get the stored unit.
  EXPECT_THAT(AnalysesAsCsv(Analysed(MadeUpLatencyResults())),
              AllOf(HasSubstr("latency_p99,stock,full,5,11900,2500,"),
                    HasSubstr(",µs,")));
}

TEST(CompareTest, SlowCommandIsCountedByTheMinute) {
  Results results = Pairs({0.02}, {0.04});
  results.header.throughput_unit = "runs/s";
  EXPECT_THAT(Squeezed(results),
              AllOf(HasSubstr("from 1.20 runs/min to 2.40 runs/min"),
                    HasSubstr("throughput (runs/min)")));
}

TEST(CompareTest, EachWarningIsGivenOnceWithItsCount) {
  Results results = Pairs({1, NAN, 3}, {2, 2});
  results.samples[0].warnings = {"The generator was late."};
  results.samples[3].warnings = {"The generator was late."};
  EXPECT_THAT(
      Squeezed(results),
      AllOf(HasSubstr("Warning: The generator was late (2 of 5 samples, under "
                      "a, b).\n"),
            Mentions("throughput", "finite", "1 of 5 samples"),
            HasSubstr("a 2.00 2\n")));
}

TEST(CompareTest, CommandsOutputStaysText) {
  Results results = Pairs({1}, {2});
  results.samples[1].output = "1\n2\n3\n4\n```\n<b>\x1b\tx\n";
  const std::string block = "    2\n    3\n    4\n    ```\n    <b>\\x1b x\n";
  EXPECT_THAT(AnalysesAsText(Analysed(results)),
              HasSubstr("(last 5 lines):\n" + block));
  EXPECT_THAT(AnalysesAsMarkdown(Analysed(results)),
              HasSubstr(":\n\n" + block));
  EXPECT_THAT(AnalysesAsJson(Analysed(results)),
              HasSubstr(R"("text": "1\n2\n3)"));
}

TEST(CompareTest, TunedsChoiceComesWithItsCostToTheNeighbour) {
  Results results = MadeUpLatencyResults();
  results.tunings = {
      {"2x/placement=pooled", {{"base_slice_ns", "500000"}}, {{}, {}}}};
  for (Sample& sample : results.samples) {
    sample.metrics["neighbour_throughput_per_cpu_second"] =
        sample.variant == "tuned" ? 90 : 100;
  }
  EXPECT_THAT(
      Squeezed(results),
      AllOf(HasSubstr("base_slice_ns=500000 (500 µs), the best of 2"),
            HasSubstr("neighbour had 49% of the CPU time (stock: 52%); the "
                      "neighbour's work per CPU-second was 10% lower.")));
}

TEST(CompareTest, NamesMayBeInAnyCaseUnlessThatIsAmbiguous) {
  const Analysis analysis = Analysed(
      MadeUpResults(), {.baseline = "FULL", .metrics = {" Cpu_Share"}})[0];
  EXPECT_EQ(analysis.cases[1].variants[0].name, "full");
  EXPECT_EQ(analysis.cases[1].metrics.at(0).metric.name, "cpu_share");

  Results results = Pairs({1}, {2});
  results.samples[0].metrics = {{"qps", 1}, {"QPS", 2}};
  EXPECT_EQ(Analysed(results, {.metrics = {"QPS"}})[0].headline.name, "QPS");
  EXPECT_THAT(Analyse({results}, {.metrics = {"Qps"}}),
              FailsWith(2, "QPS, qps"));
}

using CompareCommandTest = ScratchTest;

TEST_F(CompareCommandTest, BaselineAndMetricsCanBeChosen) {
  const ProcessResult result =
      RunTool({"compare", StoreResults(scratch(), MadeUpResults()), "--format",
               "csv", "--baseline", "full", "--metrics", "cpu_share"});
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_THAT(result.output, AllOf(HasSubstr("cpu_share,full,stock,5,49,40,"),
                                   Not(HasSubstr("throughput"))));
}

TEST_F(CompareCommandTest, UnknownNamesListTheKnownOnes) {
  EXPECT_THAT(Analyse({Pairs({1}, {2})}, {.baseline = "z"}),
              FailsWith(2, "it has a, b"));
  EXPECT_THAT(Analyse({Pairs({1}, {2})}, {.metrics = {"z"}}),
              FailsWith(2, "they have throughput"));
  EXPECT_THAT(Analyse({Pairs({}, {})}, {}),
              FailsWith(2, "no complete samples"));
  EXPECT_EQ(RunTool({"compare", scratch()}).exit_status, 2);
}

TEST_F(CompareCommandTest, TruncatedResultsWarnOnStandardError) {
  const Path file =
      Path(StoreResults(scratch(), MadeUpResults())) / kResultsFileName;
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 20);
  const ProcessResult result = RunTool({"compare", file});
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_THAT(result.error, HasSubstr("truncated; using the 19 complete"));
  EXPECT_THAT(result.output, HasSubstr("5+4"));
}

}  // namespace
}  // namespace pvslice
