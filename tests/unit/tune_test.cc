// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice tune, on a made-up host.
#include "control/switches.h"
#include "made_up_results.h"
#include "support/made_up_host.h"

namespace pvslice::host {
namespace {

class TuneTest : public HostTest {
 protected:
  TuneTest() {
    Write("sys/kernel/debug/sched/base_slice_ns", "2800000\n");
    Write("run/x", "");
    Add({});
    Add({.pid = 200, .name = "db"});
  }

  ProcessResult Tune(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tune", "--root", scratch()});
    return RunTool(arguments);
  }

  std::string Values() const {
    return files().Line("sys/kernel/debug/sched/base_slice_ns") + " " +
           files().Line("sys/module/kvm/parameters/halt_poll_ns");
  }
};

TEST_F(TuneTest, ChangesNothingUntilAppliedAndUndoesEveryApply) {
  EXPECT_THAT(Tune({"WEB"}).output,
              testing::AllOf(testing::HasSubstr("2800000 -> "),
                             testing::HasSubstr("weights: db.")));
  EXPECT_EQ(Values(), "2800000 200000");
  EXPECT_EQ(Tune({"--apply", "--tuned=base_slice_ns=700000"}).exit_status, 0);
  EXPECT_EQ(Tune({"--apply", "--tuned=base_slice_ns=300000,halt_poll_ns=0"})
                .exit_status,
            0);
  EXPECT_EQ(Values(), "300000 0");
  EXPECT_EQ(Tune({"--undo"}).output, "Settings put back: 2.\n");
  EXPECT_EQ(Values(), "2800000 200000");
  EXPECT_EQ(Tune({"--undo"}).output, "Nothing was tuned.\n");
}

TEST_F(TuneTest, BaseSliceIsKeptFromScalingUntilUndone) {
  constexpr const char* kScaling = "sys/kernel/debug/sched/tunable_scaling";
  Write(kScaling, "1\n");
  for (const auto& [online, values] : {std::pair("0-7", "2800000 200000"),
                                       std::pair("0-3", "2100000 200000")}) {
    ASSERT_EQ(Tune({"--apply"}).exit_status, 0);
    EXPECT_EQ(files().Line(kScaling), "0");
    Write("sys/devices/system/cpu/online", online);
    ASSERT_EQ(Tune({"--apply", "--tuned=base_slice_ns=0300000"}).exit_status,
              0);
    EXPECT_EQ(Values(), "300000 200000");
    EXPECT_EQ(Tune({"--undo"}).output, "Settings put back: 2.\n");
    EXPECT_EQ(Values(), values);
    EXPECT_EQ(files().Line(kScaling), "1");
  }
}

// It is the write that makes the kernel store the slice. Ours has no newline.
TEST_F(TuneTest, ScalingIsWrittenEvenWhenItStaysTheSame) {
  for (const char* flag : {"--apply", "--undo"}) {
    const Path scaling = Write("sys/kernel/debug/sched/tunable_scaling", "0\n");
    ASSERT_EQ(Tune({flag}).exit_status, 0);
    EXPECT_EQ(ReadFile(scaling).value(), "0") << flag;
  }
}

TEST_F(TuneTest, BaseSliceOutsideTheSchedulersRangeIsRefused) {
  for (const std::string ns : {"0", "500", "99999", "100000001"}) {
    const ProcessResult result =
        Tune({"--apply", "--tuned=base_slice_ns=" + ns});
    EXPECT_EQ(result.exit_status, 2) << ns;
    EXPECT_THAT(result.error, testing::HasSubstr("in nanoseconds"));
  }
  EXPECT_EQ(Values(), "2800000 200000");
  EXPECT_EQ(Tune({"--tuned=base_slice_ns=100000"}).exit_status, 0);
}

Results TunedResults() {
  Results results = MadeUpLatencyResults();
  results.tunings = {{"1x", {{kBaseSlice, "100000"}}},
                     {"2x/placement=pooled", {{kBaseSlice, "250000"}}}};
  return results;
}

TEST_F(TuneTest, ResultsGiveAContendedCaseAndSayWhoChoseIt) {
  Results results = TunedResults();
  EXPECT_THAT(Tune({"--from", StoreResults(scratch() / "a", results)}).output,
              testing::AllOf(testing::HasSubstr("-> 250000"),
                             testing::HasSubstr("No search ran"),
                             testing::HasSubstr("71% lower, which is better")));
  results.tunings[1].candidates = {{}, {results.tunings[1].parameters}};
  EXPECT_THAT(Tune({"--from", StoreResults(scratch() / "b", results)}).output,
              testing::HasSubstr("A search chose these from 2 candidates"));
  results.tunings.pop_back();
  const std::string alone = StoreResults(scratch() / "c", results);
  EXPECT_EQ(Tune({"--from", alone}).exit_status, 2);
  EXPECT_THAT(Tune({"--from", alone, "--case", "1x"}).output,
              testing::HasSubstr("which has no neighbours"));
}

TEST_F(TuneTest, SettingsThatLostInTheResultsAreRefused) {
  Results results = TunedResults();
  for (Sample& sample : results.samples) {
    if (sample.variant == "tuned") sample.metrics["latency_p99"] *= 5;
  }
  const ProcessResult result =
      Tune({"--apply", "--from", StoreResults(scratch() / "a", results)});
  EXPECT_EQ(result.exit_status, 2);
  EXPECT_THAT(
      result.error,
      testing::AllOf(testing::HasSubstr("43% higher"),
                     testing::HasSubstr("--tuned base_slice_ns=250000")));
  EXPECT_EQ(Values(), "2800000 200000");
}

TEST_F(TuneTest, NeitherSpoilsARunNorIsUndoneByOne) {
  ASSERT_EQ(Tune({"--apply", "--tuned=halt_poll_ns=0"}).exit_status, 0);
  {
    ASSERT_OK_AND_ASSIGN(const HostSwitches run,
                         HostSwitches::Acquire(scratch()));
    EXPECT_EQ(Tune({"--undo"}).exit_status, 77);
  }
  EXPECT_EQ(Values(), "2800000 0");
}

TEST_F(TuneTest, OnlyARunIsAdvisedToUseTheLab) {
  Write("run/pvslice/lock/in-the-way", "");
  EXPECT_THAT(Tune({"--undo"}).error, testing::EndsWith("; run as root\n"));
  EXPECT_THAT(HostSwitches::Acquire(scratch()).status(),
              FailsWith(77, "run as root, or add --lab"));
}

TEST_F(TuneTest, RefusalsNameTheirCause) {
  EXPECT_THAT(Tune({"wbe"}).error, testing::HasSubstr("web"));
  EXPECT_EQ(Tune({"--undo", "--apply"}).exit_status, 2);
  EXPECT_THAT(
      Tune({"--from", SourceDir() / "tests/testdata/results-42e597a"}).error,
      testing::HasSubstr("has no variant tuned"));
  Remove("sys/kernel/debug/sched");
  const ProcessResult result =
      Tune({"--apply", "--tuned=base_slice_ns=300000"});
  EXPECT_EQ(result.exit_status, 77);
  EXPECT_THAT(result.output, testing::HasSubstr("debugfs is not mounted"));
}

}  // namespace
}  // namespace pvslice::host
