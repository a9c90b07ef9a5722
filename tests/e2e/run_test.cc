// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice run, from the command line to stored samples, and how it ends when
// things go wrong.
#include <sys/mount.h>

#include <csignal>

#include "base/interrupt.h"
#include "base/tree.h"
#include "experiment/variant.h"
#include "results/store.h"
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

class Experiments : public ScratchTest {
 protected:
  Path out() const { return scratch() / "out"; }

  uint64_t Total(const std::string& variant, const std::string& counter) const {
    uint64_t total = 0;
    const Results results = ReadResults(out()).value();
    for (const Sample& sample : results.samples) {
      if (sample.variant == variant) total += sample.counters.at(counter);
    }
    return total;
  }

  // One small guest, alone, whose workload is a shell script.
  std::vector<std::string> Scripted(const std::string& script, int runs) const {
    const Path file =
        Write("script.toml", absl::StrCat(R"(
      variants = ["stock"]
      host_cpus = 1
      cpus = 1
      load = 1
      warmup = 0
      time = "10ms"
      runs = )",
                                          runs, "\ncommand = ['sh', '-c', '''",
                                          script, "''']"));
    return {"run", file, "--out", out()};
  }

  static void ExpectNothingLeft() {
    for (const auto& entry :
         std::filesystem::directory_iterator("/sys/fs/cgroup")) {
      EXPECT_THAT(entry.path().string(), testing::Not(HasSubstr("pvslice")));
    }
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      EXPECT_THAT(ReadFile(entry.path() / "comm").value_or(""),
                  testing::Not(HasSubstr("qemu")));
    }
    EXPECT_EQ(ReadFile("/sys/module/kvm/parameters/slice_ns").value(),
              "50000\n");
  }
};

TEST_F(Experiments, EachVariantRunsItsOwnMechanisms) {
  const ProcessResult result = RunTool(
      {"run", "locks", "--lab", "--lab-speed=0.5", "--host-cpus", "2", "--cpus",
       "2", "--runs", "1", "--time", "800ms", "--cases", "2x/placement=pinned",
       "--variants", "stock,no-ple,observe,yield,full", "--out", out()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  EXPECT_THAT(result.output, HasSubstr("mulated"));

  EXPECT_EQ(Total("no-ple", "pause_exits"), 0U);
  EXPECT_GT(Total("stock", "pause_exits"), 0U);
  // Under `full` the vCPUs stop together, so none may ever need to yield.
  for (const auto& [variant, counter] : {std::pair{"yield", "ranked_yields"},
                                         {"yield", "borrowed_runs"},
                                         {"full", "slice_grants"},
                                         {"full", "slice_returns"}}) {
    EXPECT_EQ(Total("stock", counter), 0U) << counter;
    EXPECT_EQ(Total("observe", counter), 0U) << counter;
    EXPECT_GT(Total(variant, counter), 0U) << counter;
  }
  EXPECT_GT(Total("observe", "holder_preemptions"),
            10 * Total("full", "holder_preemptions"));
}

TEST_F(Experiments, TraceFindsTheWaitForAnIpi) {
  const ProcessResult result =
      RunTool({"run", "ipi", "--lab", "--lab-speed=0.5", "--trace",
               "--host-cpus", "2", "--cpus", "2", "--runs", "1", "--time",
               "100ms", "--cases", "2x/placement=pinned", "--variants",
               "stock,yield@borrow_ns=100000", "--out", out()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(out()));
  ASSERT_EQ(results.timelines.size(), 2U);
  for (const Sample& sample : results.samples) {
    for (const char* metric :
         {"time_useful", "time_ipi_wait", "time_runnable"}) {
      EXPECT_GT(sample.metrics.at(metric), 0) << metric;
    }
  }
  EXPECT_THAT(
      ReadFile(out() / "traces/2x-placement=pinned-stock.txt").value_or(""),
      HasSubstr("vCPU 1: "));
}

TEST_F(Experiments, PanicKeepsTheConsoleAndTheFinishedSamples) {
  MOVE_TO_LAB("--cpus", "1");
  // The rehearsal and one sample succeed. Init's death is a panic.
  const ProcessResult result = RunTool(Scripted(
      "usleep 20000; echo >>/runs; [ $(wc -l </runs) -lt 3 ] || kill -9 $PPID",
      3));
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.error, HasSubstr("Kernel panic"));
  EXPECT_THAT(ReadFile(out() / "logs/measured.log").value_or(""),
              HasSubstr("Kernel panic"));
  EXPECT_EQ(ReadResults(out()).value().samples.size(), 1U);
  ExpectNothingLeft();
}

TEST_F(Experiments, HangTimesOut) {
  MOVE_TO_LAB("--cpus", "1");
  std::vector<std::string> arguments = Scripted("sleep 1000", 1);
  arguments.insert(arguments.end(), {"--timeout", "4s"});
  const ProcessResult result = RunTool(arguments);
  EXPECT_EQ(result.exit_status, 124);
  EXPECT_THAT(result.error, HasSubstr("it hangs: no answer within 4.01s"));
  ExpectNothingLeft();
}

TEST_F(Experiments, FullDiskKeepsTheFinishedSamples) {
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK(MakeDirectories(out()));
  ASSERT_EQ(mount("tmpfs", out().c_str(), "tmpfs", 0, "size=20k"), 0);
  const ProcessResult result = RunTool(Scripted("true", 100));
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.error, HasSubstr("No space left"));
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(out()));
  EXPECT_FALSE(results.samples.empty());
  EXPECT_TRUE(results.warnings.empty());
  ExpectNothingLeft();
}

TEST_F(Experiments, InterruptedRunCleansUpAndResumes) {
  MOVE_TO_LAB("--cpus", "1");
  std::vector<std::string> arguments = Scripted("usleep 200000", 4);
  std::vector<std::string> argv = arguments;
  argv.insert(argv.begin(), ToolPath());
  ASSERT_OK_AND_ASSIGN(Process tool, Process::Start({.argv = argv}));
  while (ReadResults(out()).value_or(Results()).samples.empty()) {
    ASSERT_FALSE(tool.Wait(absl::Milliseconds(50)).ok());
  }
  kill(tool.pid(), SIGINT);
  EXPECT_EQ(tool.Wait().value(), 130);
  EXPECT_LT(ReadResults(out()).value().samples.size(), 4U);
  ExpectNothingLeft();

  EXPECT_THAT(RunTool(arguments).error, HasSubstr("holds results already"));
  arguments.insert(arguments.end(), {"--resume", "--time", "20ms"});
  EXPECT_THAT(RunTool(arguments).error, HasSubstr("time of 1x was \"10ms\""));
  arguments.resize(arguments.size() - 2);
  EXPECT_EQ(RunTool(arguments).exit_status, 0);
  EXPECT_EQ(ReadResults(out()).value().samples.size(), 4U);
}

TEST_F(Experiments, VariantsThatCannotShareAGuestAreBootedSeveralTimes) {
  MOVE_TO_LAB("--cpus", "1");
  const auto boots = [&](const std::string& variants) {
    std::vector<std::string> arguments = Scripted("true", 4);
    arguments.insert(arguments.end(), {"--boots=2", "--variants=" + variants});
    EXPECT_EQ(RunTool(arguments).exit_status, 0);
    std::map<int, std::string> used;
    const Results results = ReadResults(out()).value();
    for (const Sample& sample : results.samples)
      absl::StrAppend(&used[sample.boot], sample.variant.substr(0, 1),
                      sample.run);
    EXPECT_EQ(RemoveTree(out()), absl::OkStatus());
    std::vector<std::string> samples;
    samples.reserve(used.size());
    for (const auto& boot : used) samples.push_back(boot.second);
    return samples;
  };
  EXPECT_THAT(boots("stock,full"),
              testing::UnorderedElementsAre("s1s2", "s3s4", "f1f2", "f3f4"));
  EXPECT_THAT(boots("stock,host"), testing::SizeIs(1));
  ExpectNothingLeft();
}

TEST_F(Experiments, QuotaHoldsInNestedGroupsAndItsPeriodSetsTheStall) {
  MOVE_TO_LAB("--cpus", "1");
  const Path file = Write("limited.toml", R"(
      workload = "stall"
      variants = ["stock"]
      host_cpus = 1
      cpus = 1
      load = 1
      runs = 1
      warmup = 0
      time = "500ms"
      quota = 0.5
      cgroup_depth = 3
      host_process = true
      [matrix]
      quota_period = ["20ms", "100ms"])");
  const ProcessResult result = RunTool({"run", file, "--out", out()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(out()));
  ASSERT_EQ(results.samples.size(), 2U);
  for (const Sample& sample : results.samples) {
    EXPECT_NEAR(sample.metrics.at("cpus_used"), 0.5, 0.11);
    EXPECT_NEAR(sample.metrics.at("throttled"), 500, 110);
    EXPECT_GT(sample.metrics.at("host_wakeup_p99"), 0);
  }
  EXPECT_LT(results.samples[0].metrics.at("longest_stall"), 20'000);
  EXPECT_GT(results.samples[1].metrics.at("longest_stall"), 40'000);
  ExpectNothingLeft();
}

TEST_F(Experiments, NeighbourCanCopyTheUsersOwnCommand) {
  MOVE_TO_LAB("--cpus", "1");
  std::vector<std::string> arguments = Scripted("true", 1);
  arguments.insert(arguments.end(),
                   {"--set=load=2", "--set=neighbour=copy", "--time=200ms"});
  const ProcessResult result = RunTool(arguments);
  ASSERT_EQ(result.exit_status, 0) << result.error;
  // It works for as long as it is measured, and not for a time of its own.
  EXPECT_NEAR(ReadResults(out()).value().samples.at(0).metrics.at(
                  "neighbour_cpu_share"),
              50, 10);
}

TEST_F(Experiments, DryRunKnowsEverySwitchOfTheKernel) {
  MOVE_TO_LAB("--cpus", "1");
  int switches = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator("/sys/module/kvm/parameters")) {
    if ((entry.status().permissions() & std::filesystem::perms::owner_write) ==
        std::filesystem::perms::none)
      continue;
    ++switches;
    EXPECT_EQ(CheckSwitchName(entry.path().filename(), scratch()),
              absl::OkStatus());
  }
  EXPECT_GT(switches, 10);
}

TEST_F(Experiments, NeverFallsBackToEmulation) {
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK(OutputOf({.argv = {"rm", "/dev/kvm"}}));
  const ProcessResult result = RunTool({"run", "locks", "--out", out()});
  EXPECT_EQ(result.exit_status, 77);
  EXPECT_THAT(result.error, HasSubstr("--lab"));
}

}  // namespace
}  // namespace pvslice
