// SPDX-License-Identifier: GPL-2.0-or-later
// Applying the policy file, once and as the unit does; stopping; intended
// limits.
#include "control/lease.h"
#include "control/policy_watcher.h"
#include "control/stop.h"
#include "control/switches.h"
#include "monitoring/prometheus.h"
#include "patched_host.h"

namespace pvslice::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kDbIsOff = "[[rule]]\nname = 'db'\npolicy = 'off'\n";

class LastingPolicy : public PolicyTest {
 protected:
  LastingPolicy() {
    Write("sys/kernel/debug/sched/base_slice_ns", "2800000\n");
    Write("proc/sys/kernel/random/boot_id", "first\n");
  }

  std::vector<std::string> Step() { return watcher_->Step().value(); }

  // A changed file is read twice before it counts.
  std::vector<std::string> Edit(const std::string& text) {
    WritePolicyFile(text);
    EXPECT_THAT(Step(), IsEmpty());
    return Step();
  }

  void RestartUnit() { watcher_.emplace(files()); }

  // A VM whose process began a second ago.
  void Start(int pid, const std::string& name) {
    Add({.pid = pid, .name = name, .stat = {{22, "9900"}}});
    SetVm(pid, "default", "0x0");
  }

  void Limit(int pid) {
    const std::string scope =
        absl::StrCat("sys/fs/cgroup/machine.slice/", pid, ".scope/");
    Write(scope + "cpu.max", "200000 100000\n");
    Write(scope + "cpu.stat",
          "nr_periods 1000\nnr_throttled 900\nthrottled_usec 190000000\n");
  }

  std::string Tuned() const {
    return files().Line("sys/kernel/debug/sched/base_slice_ns") + " " +
           files().Line("sys/module/kvm/parameters/halt_poll_ns");
  }

  std::string Switches() const {
    std::string text;
    for (const Mechanism& mechanism : kMechanisms)
      text += ReadValue(SwitchFile(mechanism.host_switch, scratch())).value();
    return text;
  }

 private:
  std::optional<PolicyWatcher> watcher_{std::in_place, files()};
};

TEST_F(LastingPolicy, ApplySetsTheDefaultTheTuningAndTheVmsThatMatch) {
  WritePolicyFile(
      "default = 'slice=off'\n[tune]\nbase_slice_ns = 500000\n[[rule]]\nname = "
      "'web'\npolicy = 'spread=off'\n");
  EXPECT_EQ(Policy({"--apply"}).output,
            "web: ranked_yield,wake_boost,co_start, by the rule at line 4\n"
            "the default: ranked_yield,wake_boost,co_start,spread\n"
            "tune: base_slice_ns=500000\n");
  EXPECT_EQ(Default(), "30");
  EXPECT_EQ(Tuned(), "500000 200000");
  EXPECT_EQ(Chosen(100), "14");
  EXPECT_EQ(Chosen(200), "");
  SetVm(100, "0xe", "0xe");
  EXPECT_EQ(Policy({"--apply"}).output, "Nothing to change.\n");
}

TEST_F(LastingPolicy, ChoiceThatLeavesTheFileIsTakenBack) {
  WritePolicyFile("[tune]\nbase_slice_ns = 500000\n");
  ASSERT_EQ(Policy({"--apply"}).exit_status, 0);
  ASSERT_EQ(Policy({"db", "off", "--keep"}).exit_status, 0);
  WritePolicyFile("[tune]\nhalt_poll_ns = 0\n");
  ASSERT_EQ(Policy({"--apply"}).exit_status, 0);
  EXPECT_EQ(Chosen(200), "default");
  EXPECT_EQ(Tuned(), "2800000 0");
}

TEST_F(LastingPolicy, KeepWarnsUnlessTheUnitRuns) {
  const auto warning = [&] {
    return Policy({"--default", "off", "--keep"}).error;
  };
  EXPECT_THAT(warning(), HasSubstr("enable --now pvslice-policy"));
  Step();
  EXPECT_EQ(warning(), "");
  RestartUnit();  // It has ended, and not begun again.
  EXPECT_THAT(warning(), HasSubstr("enable --now pvslice-policy"));
}

TEST_F(LastingPolicy, StockHostIsTunedAndToldWhatItLacks) {
  Remove("sys/module/kvm/parameters");
  WritePolicyFile(kDbIsOff);
  EXPECT_EQ(Policy({"--apply"}).exit_status, 77);
  WritePolicyFile(absl::StrCat(kDbIsOff, "[tune]\nbase_slice_ns = 500000\n"));
  const ProcessResult result = Policy({"--apply"});
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_THAT(result.output, HasSubstr("Left out: policies need our"));
  EXPECT_EQ(Tuned(), "500000 ");
}

TEST_F(LastingPolicy, VmGetsItsRuleAtTheFirstStepAfterItStarts) {
  WritePolicyFile(kDbIsOff);
  Step();
  EXPECT_EQ(Chosen(200), "0");
  // The manager's child is seen several times before it becomes a VMM.
  Remove("proc/200");
  Write("proc/310/stat", Stat(310, "libvirtd", 0, {{22, "9900"}}));
  for (int step = 0; step < 3; ++step) EXPECT_THAT(Step(), IsEmpty());
  Start(310, "db");
  SetVm(310, "0x1f", "0x0");  // Inherited.
  EXPECT_THAT(Step(), ElementsAre("db: off, by the rule at line 1"));
  EXPECT_EQ(Chosen(310), "0");
}

TEST_F(LastingPolicy, VmmThatWaitedLongIsSeenAtItsFirstVcpu) {
  WritePolicyFile("[[rule]]\nmanager = 'firecracker'\npolicy = 'off'\n");
  Write("proc/330/stat", Stat(330, "firecracker", 0));
  Write("proc/330/cmdline", "/usr/bin/firecracker");
  SetVm(330, "default", "0x0");
  for (int step = 0; step < 3; ++step) Step();
  EXPECT_EQ(Chosen(330), "");
  Write("proc/330/task/331/comm", "fc_vcpu 0\n");
  Step();
  EXPECT_EQ(Chosen(330), "0");
}

TEST_F(LastingPolicy, RuleFollowsALimitThatComesAndGoes) {
  WritePolicyFile("[[rule]]\nlimited = true\npolicy = 'off'\n");
  Step();
  Limit(100);
  for (int step = 0; step < 60; ++step) Step();
  EXPECT_EQ(Chosen(100), "0");
  Remove("sys/fs/cgroup/machine.slice/100.scope");
  for (int step = 0; step < 60; ++step) Step();
  EXPECT_EQ(Chosen(100), "default");
  EXPECT_EQ(Chosen(200), "");
}

TEST_F(LastingPolicy, ChoiceByHandOutlastsTheUnitButNotApply) {
  WritePolicyFile(absl::StrCat("default = 'off'\n", kDbIsOff));
  Step();
  SetVm(200, "0x1", "0x1");
  SetParameter("default_policy", "3");
  RestartUnit();
  Step();
  Edit(absl::StrCat("default = 'off'\n# Why\n", kDbIsOff));
  EXPECT_EQ(Chosen(200) + Default(), "3");
  ASSERT_EQ(Policy({"--apply"}).exit_status, 0);
  EXPECT_EQ(Chosen(200) + Default(), "00");
}

TEST_F(LastingPolicy, UnitKeepsItsRulesWhileTheFileIsBadOrHalfWritten) {
  WritePolicyFile(kDbIsOff);
  Step();
  Remove(kPolicyFile);
  Step();
  EXPECT_THAT(Edit("\n[[rule"), ElementsAre(HasSubstr("policy.toml:2: ")));
  EXPECT_EQ(Chosen(200), "0");
  Start(300, "db");
  EXPECT_THAT(Step(), ElementsAre("db: off, by the rule at line 1"));
  Edit("");
  EXPECT_EQ(Chosen(300), "default");
}

TEST_F(LastingPolicy, HostsChoicesAreSetWhenKvmIsLoadedLate) {
  std::filesystem::rename(scratch() / "sys/module/kvm", scratch() / "kvm");
  WritePolicyFile("default = 'off'\n[tune]\nhalt_poll_ns = 0\n");
  Step();
  std::filesystem::rename(scratch() / "kvm", scratch() / "sys/module/kvm");
  Step();
  EXPECT_EQ(Default(), "0");
  EXPECT_EQ(Tuned(), "2800000 0");
}

TEST_F(LastingPolicy, MeasuredVmAndTuningWaitForTheMeasurement) {
  Write("run/x", "");
  WritePolicyFile(
      "[tune]\nhalt_poll_ns = 0\n[[rule]]\nlimited = false\npolicy = 'off'\n");
  {
    ASSERT_OK_AND_ASSIGN(const auto run, Lease::Acquire(scratch()));
    Step();
    ExpectRefusal({"--apply"}, 77, "another pvslice is measuring");
    EXPECT_EQ(Chosen(100), "0");
    EXPECT_EQ(Chosen(200), "");
    EXPECT_EQ(Tuned(), "2800000 200000");
  }
  Step();
  EXPECT_EQ(Chosen(200), "0");
  EXPECT_EQ(Tuned(), "2800000 0");
}

TEST_F(LastingPolicy, StopOverrulesEverythingUntilResumed) {
  SetParameter("slice_ns", "20000");
  SetParameter("spread", "N");
  const std::string good = "[tune]\nbase_slice_ns = 500000\n";
  WritePolicyFile(good);
  ASSERT_EQ(Policy({"--apply"}).exit_status, 0);
  WritePolicyFile("bad");
  for (int twice = 0; twice < 2; ++twice)
    EXPECT_EQ(Policy({"--stop"}).exit_status, 0);
  ExpectRefusal({"--resume"}, 2, "policy.toml:1:");
  WritePolicyFile(good);
  EXPECT_THAT(Policy({"--apply"}).output, HasSubstr("stays stopped"));
  EXPECT_THAT(
      Policy({"db", "on"}).output,
      testing::AllOf(HasSubstr("masked"), HasSubstr("The host is stopped")));
  EXPECT_THAT(HostSwitches::Acquire(scratch())->Apply(kSlice, {}),
              FailsWith(77, "--resume"));
  EXPECT_EQ(Switches(), "0NNNN");
  EXPECT_EQ(Tuned(), "2800000 200000");

  EXPECT_EQ(Policy({"--resume"}).exit_status, 0);
  EXPECT_EQ(Switches(), "20000YYYN");
  EXPECT_EQ(Tuned(), "500000 200000");
  EXPECT_EQ(Policy({"--resume"}).output, "The host is not stopped.\n");
}

TEST_F(LastingPolicy, StopOutlastsARebootWithABadFile) {
  ASSERT_EQ(Policy({"--stop"}).exit_status, 0);
  Write("proc/sys/kernel/random/boot_id", "second\n");
  for (const Mechanism& mechanism : kMechanisms)
    SetParameter(mechanism.host_switch, "1");
  WritePolicyFile("bad");
  Step();
  EXPECT_EQ(Switches(), "0NNNN");
}

TEST_F(LastingPolicy, IntendedLimitIsNoProblem) {
  Remove("proc/200");
  Add(Starved({}));
  Limit(100);
  const auto metrics = [&] {
    return DiagnosisAsPrometheus(Surveyor(files()).SinceStart());
  };
  EXPECT_THAT(Text(), HasSubstr("problem: cpu-quota (web)"));
  EXPECT_THAT(metrics(), testing::Not(HasSubstr("intended")));
  WritePolicyFile("[[rule]]\nname = 'web'\nlimit_intended = true\n");
  EXPECT_THAT(Text(), testing::AllOf(HasSubstr("advice: cpu-quota (web)"),
                                     HasSubstr("the rule at line 1 "),
                                     testing::Not(HasSubstr("problem"))));
  EXPECT_THAT(metrics(),
              testing::AllOf(testing::ContainsRegex(
                                 "intended_wait_ratio.vm=\"web\"[^ ]* (0.9|1)"),
                             testing::Not(HasSubstr("problem"))));
}

TEST_F(LastingPolicy, SharedLimitIsAProblemUnlessEveryVmIsMarked) {
  Write("sys/fs/cgroup/machine.slice/cpu.max", "200000 100000\n");
  Write("sys/fs/cgroup/machine.slice/cpu.stat",
        "nr_periods 10\nnr_throttled 9\n");
  WritePolicyFile("[[rule]]\nname = 'web'\nlimit_intended = true\n");
  EXPECT_THAT(Text(), HasSubstr("problem: cpu-quota (web, db)"));
}

}  // namespace

}  // namespace pvslice::host
