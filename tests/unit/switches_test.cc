// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/switches.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/interrupt.h"
#include "base/tree.h"
#include "experiment/variant.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class MadeUpSwitches : public ScratchTest {
 protected:
  static constexpr const char* kAsFound = "20000 N 200000 2800000";
  static constexpr const char* kChanged = "0 N 0 100000";

  MadeUpSwitches()
      : files_{Write("sys/module/kvm/parameters/slice_ns", "20000\n"),
               Write("sys/module/kvm/parameters/ranked_yield", "N\n"),
               Write("sys/module/kvm/parameters/halt_poll_ns", "200000\n"),
               Write("sys/kernel/debug/sched/base_slice_ns", "2800000\n")} {
    Write("proc/sys/kernel/random/boot_id", "first\n");
    Write("run/utmp", "");
  }
  ~MadeUpSwitches() override { KillRun(); }

  static Parameters Tuned() {
    return {{"halt_poll_ns", "0"}, {"base_slice_ns", "100000"}};
  }

  static absl::Status ApplyVariant(host::HostSwitches& switches,
                                   const std::string& name) {
    const Variant variant = FindVariant(name).value();
    return switches.Apply(variant.mechanisms, variant.parameters);
  }
  absl::StatusOr<host::HostSwitches> Acquire() const {
    return host::HostSwitches::Acquire(scratch());
  }
  Path journal() const { return scratch() / "run/pvslice/journal.json"; }

  std::string Values() const {
    std::string text;
    for (const Path& file : files_)
      text += " " + host::ReadValue(file).value_or("?");
    return text.substr(1);
  }

  static bool Eventually(const std::function<bool()>& done) {
    for (int tries = 0; tries < 2000 && !done(); ++tries) usleep(10000);
    return done();
  }

  // A process, in a group of its own, that applies Tuned() and waits.
  void StartRun() {
    run_ = fork();
    ASSERT_GE(run_, 0);
    if (run_ == 0) {
      setpgid(0, 0);
      absl::StatusOr<host::HostSwitches> switches = Acquire();
      if (switches.ok() && switches->Apply(0, Tuned()).ok()) sleep(60);
      _exit(1);
    }
    ASSERT_TRUE(Eventually([&] { return Values() == kChanged; }));
  }

  void KillRun() {
    if (run_ <= 0) return;
    kill(-run_, SIGKILL);
    waitpid(std::exchange(run_, 0), nullptr, 0);
  }

  // The run's only child.
  pid_t GuardianPid() const {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      if (ReadFile(entry.path() / "status")
              .value_or("")
              .find(absl::StrCat("\nPPid:\t", run_, "\n")) !=
          std::string::npos) {
        return std::stoi(entry.path().filename());
      }
    }
    return 0;
  }

  void KillRunAndGuardian() {
    const pid_t guardian = GuardianPid();
    ASSERT_GT(guardian, 0);
    kill(guardian, SIGKILL);
    KillRun();
  }

  std::vector<Path> files_;
  pid_t run_ = 0;
};

TEST_F(MadeUpSwitches, EachVariantUndoesTheOneBefore) {
  {
    ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
    ASSERT_OK(switches.Apply(0, Tuned()));
    EXPECT_EQ(Values(), kChanged);
    ASSERT_OK(switches.Apply(host::kSlice | host::kRankedYield, {}));
    EXPECT_EQ(Values(), "20000 Y 200000 2800000");
    ASSERT_OK(switches.Apply(0, Tuned()));
  }
  EXPECT_EQ(Values(), kAsFound);
  EXPECT_FALSE(Exists(journal()));
}

TEST_F(MadeUpSwitches, OnlyHostAndFullBoost) {
  Write("sys/module/kvm/parameters/spread", "Y\n");
  const Path boost = Write("sys/module/kvm/parameters/wake_boost", "Y\n");
  const Path co_start = Write("sys/module/kvm/parameters/co_start", "Y\n");
  ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
  for (const auto& [name, wanted] :
       std::map<std::string, std::string>{{"stock", "NN"},
                                          {"yield", "NN"},
                                          {"slice", "NN"},
                                          {"host", "YY"},
                                          {"full", "YY"},
                                          {"full@co_start=N", "YN"}}) {
    ASSERT_OK(ApplyVariant(switches, name));
    EXPECT_EQ(ReadFile(boost).value() + ReadFile(co_start).value(), wanted)
        << name;
  }
}

TEST_F(MadeUpSwitches, SpreadGoesWithRankedYield) {
  Write("sys/module/kvm/parameters/wake_boost", "Y\n");
  Write("sys/module/kvm/parameters/co_start", "Y\n");
  const Path spread = Write("sys/module/kvm/parameters/spread", "N\n");
  ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
  for (const auto& [name, wanted] : {std::pair{"yield", "Y"},
                                     {"stock", "N"},
                                     {"full", "Y"},
                                     {"full@spread=N", "N"}}) {
    ASSERT_OK(ApplyVariant(switches, name));
    EXPECT_EQ(ReadFile(spread).value(), wanted) << name;
  }
}

TEST_F(MadeUpSwitches, MechanismThatTheHostLacksChangesNothing) {
  ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
  EXPECT_THAT(ApplyVariant(switches, "full"),
              FailsWith(77, "lacks wake_boost, co_start, spread"));
  EXPECT_EQ(Values(), kAsFound);
}

TEST_F(MadeUpSwitches, SecondHolderIsRefusedAndChangesNothing) {
  ASSERT_NO_FATAL_FAILURE(StartRun());
  const absl::Duration start = MonotonicNow();
  EXPECT_THAT(Acquire(), FailsWith(77, absl::StrCat("(process ", run_, ")")));
  EXPECT_LT(MonotonicNow() - start, absl::Seconds(5));
  EXPECT_EQ(Values(), kChanged);
}

TEST_F(MadeUpSwitches, GuardianCleansUpAfterSigkillOfTheWholeGroup) {
  const Path instances = scratch() / "sys/kernel/tracing/instances";
  ASSERT_NO_FATAL_FAILURE(StartRun());
  ASSERT_OK(MakeDirectories(instances / "pvslice-1"));
  ASSERT_OK(MakeDirectories(instances / "theirs"));
  KillRun();
  EXPECT_TRUE(Eventually([&] { return !Exists(instances / "pvslice-1"); }));
  EXPECT_EQ(Values(), kAsFound);
  EXPECT_FALSE(Exists(journal()));
  EXPECT_TRUE(Exists(instances / "theirs"));
}

TEST_F(MadeUpSwitches, SuccessorIsNotRefusedBecauseOfTheGuardian) {
  ASSERT_NO_FATAL_FAILURE(StartRun());
  KillRun();
  ASSERT_OK(Acquire());
  EXPECT_EQ(Values(), kAsFound);
}

TEST_F(MadeUpSwitches, SuccessorCleansUpWhenTheGuardianDiedToo) {
  ASSERT_NO_FATAL_FAILURE(StartRun());
  ASSERT_NO_FATAL_FAILURE(KillRunAndGuardian());
  EXPECT_EQ(Values(), kChanged);
  ASSERT_OK_AND_ASSIGN(const host::HostSwitches switches, Acquire());
  EXPECT_EQ(Values(), kAsFound);
  EXPECT_EQ(switches.all_on().at("slice_ns"), "20000");
}

TEST_F(MadeUpSwitches, JournalOfAnEarlierBootIsDropped) {
  ASSERT_NO_FATAL_FAILURE(StartRun());
  ASSERT_NO_FATAL_FAILURE(KillRunAndGuardian());
  Write("proc/sys/kernel/random/boot_id", "second\n");
  ASSERT_OK(Acquire());
  EXPECT_EQ(Values(), kChanged);
  EXPECT_FALSE(Exists(journal()));
}

TEST_F(MadeUpSwitches, ValueThatCannotBePutBackStaysInTheJournal) {
  ASSERT_NO_FATAL_FAILURE(StartRun());
  ASSERT_NO_FATAL_FAILURE(KillRunAndGuardian());
  ASSERT_OK(RemoveTree(files_[2]));
  ASSERT_OK(MakeDirectories(files_[2]));
  EXPECT_THAT(Acquire(), FailsWith(77, "cannot put back 200000"));
  EXPECT_EQ(Values(), "20000 N ? 2800000");
  ASSERT_OK(RemoveTree(files_[2]));
  ASSERT_OK(WriteFile(files_[2], "0"));
  ASSERT_OK(Acquire());
  EXPECT_EQ(Values(), kAsFound);
}

TEST_F(MadeUpSwitches, DamagedJournalIsReported) {
  Write("run/pvslice/journal.json", "{\"boot\": \"fir");
  EXPECT_THAT(Acquire(), FailsWith(77, "journal.json is damaged"));
}

TEST_F(MadeUpSwitches, NothingChangesUnlessItIsRecorded) {
  ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
  ASSERT_OK(MakeDirectories(journal().string() + ".part"));
  EXPECT_THAT(switches.Apply(0, Tuned()), FailsWith(1, "journal.json"));
  EXPECT_EQ(Values(), kAsFound);
}

TEST_F(MadeUpSwitches, UnknownSwitchChangesNothing) {
  ASSERT_OK_AND_ASSIGN(host::HostSwitches switches, Acquire());
  EXPECT_THAT(switches.Apply(0, {{"halt_poll_ns", "0"}, {"z", "1"}}),
              FailsWith(2, "no parameter z"));
  EXPECT_EQ(Values(), kAsFound);
}

TEST_F(MadeUpSwitches, SaysWhyDebugfsCannotBeUsed) {
  const auto check = [&] {
    return host::CheckHostSwitch("base_slice_ns", scratch());
  };
  EXPECT_TRUE(host::HostHasSwitch("base_slice_ns", scratch()));
  ASSERT_OK(RemoveTree(files_[3]));
  EXPECT_THAT(check(), FailsWith(77, "Linux 6.6"));
  ASSERT_OK(RemoveTree(scratch() / "sys/kernel/debug/sched"));
  EXPECT_THAT(check(), FailsWith(77, "mount -t debugfs"));
  ASSERT_OK(RemoveTree(scratch() / "sys/kernel/debug"));
  EXPECT_THAT(check(), FailsWith(77, "has no debugfs"));
  EXPECT_FALSE(host::HostHasSwitch("base_slice_ns", scratch()));
}

}  // namespace
}  // namespace pvslice
