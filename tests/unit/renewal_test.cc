// SPDX-License-Identifier: GPL-2.0-or-later
// The manual's stored runs are those of runs.toml, and one command renews them.
#include "manual/renewal.h"

#include <sstream>

#include "fake_runner.h"
#include "manual/run_list.h"
#include "manual/stored_runs.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using CommandLines = std::map<std::string, std::string>;

CommandLines StoredCommandLines(const Path& source) {
  const StoredRuns runs = ReadStoredRuns(source / "docs/figures").value();
  CommandLines lines;
  for (const auto& [name, run] : runs)
    lines[name] = run.header.environment.at(kCommandLine);
  return lines;
}

TEST(StoredFigures, AreExactlyTheListedRuns) {
  ASSERT_OK_AND_ASSIGN(const std::vector<ListedRun> runs,
                       ReadRunList(SourceDir() / "docs/figures"));
  CommandLines listed;
  for (const ListedRun& run : runs)
    listed[run.name] = sweep::RunCommandLine(run.arguments);
  EXPECT_EQ(StoredCommandLines(SourceDir()), listed) << "run: ./dev figures";
}

TEST(StoredFigures, EveryListedRunCanBePlanned) {
  EXPECT_EQ(CheckRenewal({SourceDir()}, ToolPath()), absl::OkStatus());
}

class Renewing : public ScratchTest {
 protected:
  static std::string Entry(const std::string& name, int runs = 2) {
    return absl::StrCat("[[run]]\nname = '", name, "'\narguments = '", name,
                        " --variants stock,host --runs ", runs, "'\n");
  }

  void List(const std::string& text) { Write("docs/figures/runs.toml", text); }

  absl::StatusOr<bool> RenewRuns(const std::vector<std::string>& names = {}) {
    runner_.started.clear();
    return Renew({scratch(), names, 2}, &runner_, progress_);
  }

  FakeRunner runner_;
  std::ostringstream progress_;
};

TEST_F(Renewing, StoresEachRunDropsTheUnlistedAndThenMeasuresAfresh) {
  List(Entry("tlb") + Entry("locks-6.12") + Entry("ipi"));
  EXPECT_TRUE(RenewRuns().value());
  EXPECT_EQ(runner_.started.at(0).out(), scratch() / "results/figures/tlb");
  EXPECT_EQ(runner_.most_at_once, 2);
  EXPECT_EQ(StoredCommandLines(scratch()).size(), 3);
  EXPECT_THAT(progress_.str(), testing::HasSubstr("ipi: stored after 1m1s"));

  List(Entry("tlb"));
  EXPECT_TRUE(RenewRuns().value());
  EXPECT_FALSE(runner_.started.at(0).Has("--resume"));
  EXPECT_EQ(StoredCommandLines(scratch()),
            (CommandLines{
                {"tlb", "pvslice run tlb --variants stock,host --runs 2"}}));
  EXPECT_TRUE(Exists(scratch() / "results/figures-2/tlb/run.log"));
}

TEST_F(Renewing, AfterFailuresItSkipsResumesOrRestartsEachRun) {
  List(Entry("old"));
  EXPECT_TRUE(RenewRuns().value());
  List(Entry("begun") + Entry("changed") + Entry("done") + Entry("redone"));
  runner_.exit_code = [](const FakeRun& run) {
    return run.Has("begun") || run.Has("changed") ? 2 : 0;
  };
  EXPECT_THAT(RenewRuns(), FailsWith(1, "failed: begun, changed;"));
  EXPECT_THAT(StoredCommandLines(scratch()),
              testing::ElementsAre(testing::Key("done"), testing::Key("old"),
                                   testing::Key("redone")));

  List(Entry("begun") + Entry("changed", 3) + Entry("done") +
       Entry("redone", 3));
  runner_.exit_code = [](const FakeRun&) { return 0; };
  EXPECT_TRUE(RenewRuns().value());
  std::map<std::string, bool> resumed;
  for (const FakeRun& run : runner_.started)
    resumed[run.words[0]] = run.Has("--resume");
  EXPECT_EQ(resumed,
            (std::map<std::string, bool>{
                {"begun", true}, {"changed", false}, {"redone", false}}));
}

TEST_F(Renewing, NamedRunsCompleteItOnlyIfTheOthersAreStored) {
  List(Entry("tlb") + Entry("ipi"));
  EXPECT_THAT(RenewRuns({"tbl"}), FailsWith(2, "tbl"));
  EXPECT_FALSE(RenewRuns({"ipi"}).value());
  EXPECT_THAT(progress_.str(), testing::HasSubstr("still to renew: tlb"));
  EXPECT_TRUE(RenewRuns({"tlb"}).value());
  EXPECT_TRUE(RenewRuns({"ipi"}).value());
  EXPECT_EQ(runner_.started.size(), 1);
}

TEST_F(Renewing, AWrongListIsRefused) {
  std::string too_many;
  for (int run = 0; run < 25; ++run) too_many += Entry(absl::StrCat("r", run));
  for (const auto& [text, cause] : CommandLines{
           {too_many, "limit of 24"},
           {"", "must have [[run]]"},
           {"[[run", "runs.toml: line 1"},
           {Entry("a") + Entry("a"), "line 4: there is a run a already"},
           {Entry("../a"), "the name"},
           {Entry("a") + "lab = true", "two strings"},
           {"[[run]]\nname = 'a'\narguments = ' '", "no arguments"},
           {"[[run]]\nname = 'a'\narguments = 'a --out=b'", "leave --out"}}) {
    List(text);
    EXPECT_THAT(RenewRuns(), FailsWith(2, cause)) << text;
  }
  List(Entry("tlb") + Entry("no-such-experiment"));
  EXPECT_THAT(CheckRenewal({scratch()}, ToolPath()),
              FailsWith(2, "the run no-such-experiment"));
}

}  // namespace
}  // namespace pvslice
