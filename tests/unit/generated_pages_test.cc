// SPDX-License-Identifier: GPL-2.0-or-later
// The manual's generated parts are up to date, and show what the samples hold.
#include "manual/cell.h"
#include "manual/figures.h"
#include "manual/losses.h"
#include "manual/pages.h"
#include "results/record.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class GeneratedPages : public ScratchTest {
 protected:
  // Under `host` the p99 is a quarter of `stock`'s, and nothing changes alone.
  StoredRuns StoreOneRun() {
    std::string text = EncodeRecord(
        RunHeader{.experiment = "redis",
                  .accelerator = "lab-lockstep",
                  .variants = {"stock", "host"},
                  .cases = {{"1x", "1x"}, {"2x", "1x"}},
                  .environment = {{"guest_initrd", "/home/someone/initrd"}},
                  .headline = "latency_p99"});
    for (const double noise : {0, 0, 0, 40}) {
      for (const auto& [load, variant, p99] : {std::tuple{"1x", "stock", 500},
                                               {"1x", "host", 500},
                                               {"2x", "stock", 4000},
                                               {"2x", "host", 1000}}) {
        text += EncodeRecord(Sample{
            .case_name = load,
            .variant = variant,
            .metrics = {{"latency_p99", p99 + noise}, {"cpu_share", 25.2}},
            .counters = {{"pause_exits", 7}}});
      }
    }
    EXPECT_EQ(StoreRun(Write("raw/samples.jsonl", text), "pvslice run redis",
                       scratch() / "figures/cache"),
              absl::OkStatus());
    return ReadStoredRuns(scratch() / "figures").value();
  }
};

TEST_F(GeneratedPages, AreUpToDate) {
  ASSERT_OK_AND_ASSIGN(const NamedTexts stale,
                       StalePages(SourceDir(), ToolPath()));
  std::vector<std::string> names;
  for (const auto& page : stale) names.push_back(page.first);
  EXPECT_THAT(names, testing::IsEmpty()) << "run: ninja -C build manual";
}

TEST_F(GeneratedPages, AStoredRunLosesItsPathsAndCounters) {
  StoreOneRun();
  ASSERT_OK_AND_ASSIGN(const std::string stored,
                       ReadFile(scratch() / "figures/cache/samples.jsonl"));
  EXPECT_THAT(stored, testing::Not(testing::HasSubstr("someone")));
  EXPECT_THAT(stored, testing::Not(testing::HasSubstr("pause_exits")));
}

TEST_F(GeneratedPages, ACellShowsWhatItsFormulaNames) {
  const Analysis run = StoreOneRun().at("cache");
  for (const auto& [formula, cell] :
       NamedTexts{{"median alone,stock,host", "0.500, 4.00, 1.00"},
                  {"median tuned,host cpu_share", "–, 25%"},
                  {"ratio host", "0.25×"},
                  {"interval stock/host", "4.00× [3.85, 4.04]"},
                  {"alone host", "~ 1.00× [0.93, 1.08]"},
                  {"ratio stock,host/alone", "8.00×, 2.00×"},
                  {"interval host/alone", "2.00× [1.85, 2.08]"},
                  {"ratio host/tuned", ""},
                  {"fair host", ""}}) {
    EXPECT_EQ(FigureCell(formula, run, run.cases.at(1)).value(), cell)
        << formula;
  }
  EXPECT_THAT(FigureCell("mean host", run, run.cases[1]), FailsWith(2, "mean"));
}

TEST_F(GeneratedPages, ATableLeavesOutMissingRunsAndVariants) {
  ASSERT_OK_AND_ASSIGN(
      const NamedTexts blocks,
      FigureBlocks("[t]\nrows = [['Redis', 'cache'], ['nginx', 'web']]\n"
                   "columns = [['a', 'label'], ['b', 'case'], "
                   "['c', 'ratio full'], ['d', 'ratio host']]",
                   StoreOneRun()));
  EXPECT_EQ(blocks.at("t"),
            "| a | b | d |\n|---|---|--:|\n| Redis | 2x | 0.25× |\n");
  EXPECT_EQ(blocks.at("commands"),
            "```sh\npvslice run redis --out cache\n```\n");
}

TEST_F(GeneratedPages, AColumnCanComeFromTheSameRunOnAnotherKernel) {
  StoredRuns runs = StoreOneRun();
  Analysis& older = runs["cache-6.1"] = runs.at("cache");
  older.cases.at(1).variants.at(0).values.at("latency_p99") = {750, 750, 750,
                                                               750};
  ASSERT_OK_AND_ASSIGN(
      const NamedTexts blocks,
      FigureBlocks(
          "[t]\nrows = [['Redis', 'cache']]\n"
          "columns = [['a', 'ratio stock/alone'], "
          "['b', '+6.1 ratio stock/alone'], ['c', '+5.4 median stock']]",
          runs));
  EXPECT_EQ(blocks.at("t"), "| a | b |\n|--:|--:|\n| 8.00× | 1.50× |\n");
}

TEST_F(GeneratedPages, EverySignificantLossIsOnThePerformancePage) {
  StoredRuns made_up = StoreOneRun();
  EXPECT_THAT(LossTable(made_up), testing::Not(testing::HasSubstr("cache")));
  made_up.at("cache").cases.at(0).variants.at(1).values.at("latency_p99") = {
      1000, 1000, 1000, 1000};
  EXPECT_THAT(LossTable(made_up),
              testing::ContainsRegex("`cache` . 1x . `host` .*p99.* 2\\.00×"));

  ASSERT_OK_AND_ASSIGN(const StoredRuns runs,
                       ReadStoredRuns(SourceDir() / "docs/figures"));
  EXPECT_THAT(ReadFile(SourceDir() / "docs/performance.md").value(),
              testing::HasSubstr(LossTable(runs)));
}

TEST_F(GeneratedPages, AWrongLayoutIsRefused) {
  const StoredRuns runs = StoreOneRun();
  for (const auto& [layout, cause] : NamedTexts{
           {"[plot]\nrows = [['a', 'cach']]", "no row shows the run cache"},
           {"[plot]\nrows = [['a', 'cache 3x']]", "matches no case"},
           {"[plot]\nrows = ['cache']", "line 2 is not two strings"},
           {"[t]\nrows = []", "[t]: it needs rows and columns"},
           {"[t", "line 1: "}}) {
    EXPECT_THAT(FigureBlocks(layout, runs), FailsWith(2, cause)) << layout;
  }
}

TEST_F(GeneratedPages, OnlyTheTextBetweenTheMarkersChanges) {
  const auto fill = [](const std::string& page) {
    NamedTexts blocks = {{"t", "new\n"}};
    return FillBlocks(page, &blocks);
  };
  const std::string begin = "<!-- generated: t -->\n";
  const std::string end = "<!-- end -->\n";
  EXPECT_EQ(fill("a\n" + begin + "old\n" + end + "b\n").value(),
            "a\n" + begin + "\nnew\n\n" + end + "b\n");
  EXPECT_THAT(fill(begin + "prose\n"), FailsWith(2, "has no <!-- end -->"));
  EXPECT_THAT(fill(begin + begin + end), FailsWith(2, "has no <!-- end -->"));
  EXPECT_THAT(fill(begin + end + begin + end), FailsWith(2, "stands twice"));
}

}  // namespace
}  // namespace pvslice
