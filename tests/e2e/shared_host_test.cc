// SPDX-License-Identifier: GPL-2.0-or-later
// Several pvslice commands on one host, and what a killed one leaves there.
#include <csignal>

#include "base/interrupt.h"
#include "control/journal.h"
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class SharedHost : public ScratchTest {
 protected:
  static std::string Switches() {
    std::string text;
    for (const char* file : {"/sys/module/kvm/parameters/slice_ns",
                             "/sys/module/kvm/parameters/halt_poll_ns",
                             "/sys/kernel/debug/sched/base_slice_ns"}) {
      text += host::ReadValue(file).value_or("?") + " ";
    }
    return text;
  }
};

TEST_F(SharedHost, SecondRunIsRefusedAndAKilledOneLeavesTheSwitchesBe) {
  MOVE_TO_LAB("--cpus", "1");
  const std::string before = Switches();
  const Path file = Write("wait.toml", R"(
      variants = ["stock@halt_poll_ns=1234@base_slice_ns=456000"]
      host_cpus = 1
      cpus = 1
      load = 1
      command = ["sleep", "1000"])");
  ASSERT_OK_AND_ASSIGN(
      Process first, Process::Start({.argv = {ToolPath(), "run", file, "--out",
                                              scratch() / "first"}}));
  while (!Exists(scratch() / "first/logs/measured.log"))
    ASSERT_FALSE(first.Wait(absl::Milliseconds(20)).ok());
  EXPECT_EQ(Switches(), "0 1234 456000 ");

  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"run", file, "--out", scratch() / "second"},
        {"soak"}}) {
    const ProcessResult second = RunTool(arguments);
    EXPECT_EQ(second.exit_status, 77);
    EXPECT_THAT(second.error, testing::HasSubstr("another pvslice"));
  }
  EXPECT_EQ(Switches(), "0 1234 456000 ");

  kill(first.pid(), SIGKILL);
  ASSERT_OK(first.Wait());
  for (int tries = 0; tries < 100 && Switches() != before; ++tries)
    ASSERT_OK(Sleep(absl::Milliseconds(20)));
  EXPECT_EQ(Switches(), before);
}

TEST_F(SharedHost, TopTellsBootedGuestsApart) {
  MOVE_TO_LAB("--cpus", "1");
  const auto boot = [](std::vector<std::string> argv) {
    argv.insert(argv.begin(), {ToolPath(), "boot", "--cpus", "1"});
    argv.insert(argv.end(), {"--", "sleep", "1000"});
    return Process::Start({.argv = argv});
  };
  ASSERT_OK_AND_ASSIGN(Process unnamed, boot({}));
  ASSERT_OK_AND_ASSIGN(Process named, boot({"--name", "web, 1"}));
  const auto both_shown = testing::AllOf(
      testing::HasSubstr(absl::StrCat("vm=\"guest-", unnamed.pid(), "\"")),
      testing::HasSubstr("vm=\"web, 1\""));
  std::string shown;
  for (int tries = 0; tries < 50 && !testing::Value(shown, both_shown);
       ++tries) {
    ASSERT_FALSE(named.Wait(absl::Milliseconds(200)).ok());
    shown = RunTool({"top", "--prometheus"}).output;
  }
  EXPECT_THAT(shown, both_shown);
}

}  // namespace
}  // namespace pvslice
