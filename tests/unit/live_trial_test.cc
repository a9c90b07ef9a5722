// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice trial, on a made-up host.
#include "trial/live_trial.h"

#include <algorithm>
#include <csignal>

#include "control/borrowed_policy.h"
#include "control/lease.h"
#include "patched_host.h"
#include "results/store.h"
#include "trial/wait_meter.h"

namespace pvslice::host {
namespace {

using testing::HasSubstr;

TEST(TrialOrder, EachRunHasBothAndTheSeedChoosesWhichIsFirst) {
  const std::vector<bool> blocks = TrialBlocks(20, 1);
  ASSERT_EQ(blocks.size(), 40U);
  std::set<bool> firsts;
  for (size_t i = 0; i < blocks.size(); i += 2) {
    EXPECT_NE(blocks[i], blocks[i + 1]);
    firsts.insert(blocks[i]);
  }
  EXPECT_EQ(firsts.size(), 2U);
  EXPECT_EQ(blocks, TrialBlocks(20, 1));
  EXPECT_NE(blocks, TrialBlocks(20, 2));
}

class LiveTrialTest : public PolicyTest {
 protected:
  LiveTrialTest() { Write("run/x", ""); }

  Path out() const { return scratch() / "out"; }

  // Of db. A probe is a script, which runs in the made-up root.
  Arguments TrialCommand(const Arguments& flags,
                         const std::string& probe) const {
    Arguments argv = {ToolPath(), "trial",      "db",
                      "--root",   scratch(),    "--out",
                      out(),      "--warmup=0", "--time=10ms"};
    argv.insert(argv.end(), flags.begin(), flags.end());
    if (!probe.empty()) argv.insert(argv.end(), {"--", "sh", "-c", probe});
    return argv;
  }

  ProcessResult Try(const Arguments& flags,
                    const std::string& probe = "") const {
    return Capture({.argv = TrialCommand(flags, probe), .directory = scratch()})
        .value();
  }

  static bool Eventually(const std::function<bool()>& done) {
    for (int tries = 0; tries < 2000 && !done(); ++tries) usleep(10000);
    return done();
  }

  // A trial that stays in its first block.
  Process StartTrial() {
    Remove("in-block");
    const std::string probe =
        "grep -q policy proc/200/sched_slice || exec sleep 50 >in-block";
    Process trial = Process::Start({.argv = TrialCommand({}, probe),
                                    .directory = scratch()})
                        .value();
    EXPECT_TRUE(Eventually([&] { return Exists(scratch() / "in-block"); }));
    return trial;
  }

  static void KillWithGuardian(Process& trial) {
    const SystemFiles own = SystemFiles::Open("/").value();
    for (const int pid : own.ListIds("proc")) {
      const std::string status =
          own.Text(absl::StrCat("proc/", pid, "/status"));
      if (Field(status, "PPid") == absl::StrCat(trial.pid()) &&
          Field(status, "Name") == "pvs-guardian")
        kill(pid, SIGKILL);
    }
    kill(trial.pid(), SIGKILL);
    ASSERT_OK(trial.Wait());
  }
};

TEST_F(LiveTrialTest, MeterGivesWhatRoseDuringTheBlock) {
  const std::string scope = "sys/fs/cgroup/machine.slice/200.scope/";
  Write(scope + "cpu.max", "200000 100000\n");
  Write(scope + "cpu.stat", "nr_periods 5\nthrottled_usec 1000000\n");
  Write("proc/200/task/200/schedstat", "5 1000000000 1\n");
  Add({.pid = 300, .name = "mail"});
  VmScanner scanner(files());
  const RunningVms all = scanner.Scan();
  const std::unique_ptr<WaitMeter> meter = MakeWaitMeter(files());
  meter->Start(*all[1], {all[0], all[2]});
  Write("proc/200/task/201/schedstat", "94000000000 3000000000 1007\n");
  Write("proc/200/task/200/schedstat", "5 1500000000 9\n");
  Write(scope + "cpu.stat", "nr_periods 9\nthrottled_usec 1250000\n");
  Write("proc/100/task/101/schedstat", "98000000000 2000000000 9\n");
  Write("proc/300/task/301/schedstat", "90000000000 4000000000 9\n");
  EXPECT_EQ(meter->Stop(8),
            (std::map<std::string, double>{{"vcpu_wait", 250},
                                           {"vcpu_mean_wait", 2000},
                                           {"io_thread_wait", 62.5},
                                           {"throttled", 31.25},
                                           {"cpus_used", 0.5},
                                           {"cpu_share", 6.25},
                                           {"neighbour_wait", 500},
                                           {"worst_neighbour_wait", 375},
                                           {"neighbour_cpu_share", 12.5}}));
}

TEST_F(LiveTrialTest, StoresEachBlockUnderThePolicyThatItHad) {
  const ProcessResult result = Try(
      {"--runs=4", "--seed=3", "--policy=slice=off", "--headline=Mask=higher"},
      R"sh(echo hello; echo "{\"mask\": $(grep -x '[0-9]*' proc/200/sched_slice || echo -1)}")sh");
  ASSERT_EQ(result.exit_status, 0) << result.error;
  EXPECT_THAT(result.output, HasSubstr("With on, mask rose from 0 to 30"));
  EXPECT_THAT(result.output,
              HasSubstr("little to gain (4 of 8 samples, under off)"));
  EXPECT_EQ(Chosen(200), "6");
  EXPECT_EQ(Chosen(100), "");
  ASSERT_OK_AND_ASSIGN(const Results stored, ReadResults(out()));
  std::vector<bool> blocks;
  for (const Sample& sample : stored.samples) {
    blocks.push_back(sample.variant == "on");
    EXPECT_EQ(sample.metrics.at("mask"), blocks.back() ? 30 : 0);
    EXPECT_TRUE(sample.metrics.contains("neighbour_wait"));
    EXPECT_THAT(sample.output, HasSubstr("hello"));
  }
  EXPECT_EQ(blocks, TrialBlocks(4, 3));
  EXPECT_EQ(RunTool({"compare", out()}).output, result.output);
  EXPECT_EQ(
      RunTool({"report", out(), "-o", scratch() / "page.html"}).exit_status, 0);
  EXPECT_THAT(Try({}).error, HasSubstr("holds results already"));
}

TEST_F(LiveTrialTest, HeadlineIsTheProbesIfThereIsOne) {
  for (const auto& [probe, headline] :
       {std::pair{"", "vcpu_wait"},
        {"echo 12 ms", "probe_time"},
        {R"(echo '{"throughput": 1, "latency_p99": 2}')", "latency_p99"}}) {
    SetVm(200, "default", "0x1f");
    Remove("out");
    ASSERT_EQ(Try({"--runs=1"}, probe).exit_status, 0);
    EXPECT_EQ(ReadResults(out()).value().header.headline, headline);
    EXPECT_EQ(Chosen(200), "default");
  }
}

TEST_F(LiveTrialTest, RefusalChangesNothing) {
  for (const auto& [flag, probe, code, cause] :
       std::vector<std::tuple<std::string, std::string, int, std::string>>{
           {"--runs=0", "", 2, "--runs"},
           {"--policy=off", "", 2, "--policy"},
           {"--headline=vcpu_wiat", "", 2, "did you mean \"vcpu_wait\""},
           {"--headline=a", R"(echo '{"a": 1}')", 2, "a=lower or a=higher"},
           {"--runs=1", R"(echo '{"vcpu_wait": 1}')", 2, "another name"},
           {"--runs=1", "echo '{a}'", 1, "JSON object of numbers"},
           {"--runs=1", "echo refused >&2; exit 7", 1, "status 7: refused"},
           {"--timeout=10ms", "exec sleep 50", 124, "the probe"}}) {
    const ProcessResult result = Try({flag}, probe);
    EXPECT_EQ(result.exit_status, code) << cause;
    EXPECT_THAT(result.error, HasSubstr(cause));
  }
  ASSERT_EQ(Policy({"--stop"}).exit_status, 0);
  EXPECT_EQ(Try({}).exit_status, 77);
  EXPECT_EQ(Chosen(200), "");
  EXPECT_FALSE(Exists(out()));
}

TEST_F(LiveTrialTest, FailureKeepsTheFinishedBlocksAndPutsThePolicyBack) {
  const std::string when_stored =
      "! grep -qs '\"sample\"' out/samples.jsonl || ";
  for (const auto& [harm, cause] :
       {std::pair{"exit 1", "the probe"},
        {"echo 0 >sys/module/kvm/parameters/slice_ns",
         "something else has changed"}}) {
    SetVm(200, "0x6", "0x6");
    Remove("out");
    EXPECT_THAT(
        Try({}, when_stored + harm).error,
        testing::AllOf(HasSubstr(cause), HasSubstr("The blocks are stored")));
    EXPECT_EQ(ReadResults(out()).value().samples.size(), 1U);
    EXPECT_EQ(Chosen(200), "6");
  }
}

TEST_F(LiveTrialTest, PolicyIsPutBackAfterAnySignal) {
  for (const int signal : {SIGINT, SIGKILL}) {
    SetVm(200, "0x6", "0x6");
    Process trial = StartTrial();
    kill(-trial.pid(), signal);
    EXPECT_EQ(trial.Wait().value(), 128 + signal);
    EXPECT_TRUE(
        Eventually([&] { return VmWithBorrowedPolicy(scratch()).empty(); }));
    EXPECT_EQ(Chosen(200), "6");
  }
}

TEST_F(LiveTrialTest, NextCommandPutsItBackIfTheGuardianDiedToo) {
  Process trial = StartTrial();
  KillWithGuardian(trial);
  EXPECT_NE(Chosen(200), "6");
  ASSERT_EQ(Policy({"web", "on"}).exit_status, 0);
  EXPECT_EQ(Chosen(200), "6");
}

TEST_F(LiveTrialTest, NewVmWithTheSamePidIsLeftAlone) {
  Process trial = StartTrial();
  KillWithGuardian(trial);
  Add({.pid = 200, .stat = {{22, "5"}}});
  SetVm(200, "default", "0x1f");
  ASSERT_OK(Lease::RecoverPolicy(scratch()));
  EXPECT_EQ(Chosen(200), "");
  EXPECT_EQ(VmWithBorrowedPolicy(scratch()), "");
}

TEST_F(LiveTrialTest, NobodyElseChangesTheVmMeanwhile) {
  const Process trial = StartTrial();
  SetVm(200, "0x0", "0x0");
  ExpectRefusal({"db", "on", "--keep"}, 77, "`pvslice trial` is turning db");
  EXPECT_THAT(Try({}).error, HasSubstr("another pvslice"));
  EXPECT_EQ(Chosen(200), "");
  EXPECT_EQ(Policy({"web", "off"}).exit_status, 0);
}

}  // namespace

}  // namespace pvslice::host
