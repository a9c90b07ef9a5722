// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice tune, on a made-up host.
#include "experiment/switches.h"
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
