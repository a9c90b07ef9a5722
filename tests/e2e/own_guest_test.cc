// SPDX-License-Identifier: GPL-2.0-or-later
// Guests with the user's own kernel, initrd and disk.
#include "results/store.h"
#include "support/in_lab.h"
#include "support/own_disk.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using OwnGuests = ScratchTest;

TEST_F(OwnGuests, CommandRunsInTheDiskWhichIsNeverWritten) {
  const Path disk = MakeOwnDisk(scratch());
  const std::string before = ReadFile(disk).value();
  const Path file = Write("mine.toml", R"(
      disk = "my disk,1.img"
      command = ["sh", "-ec", "grep -q disk /etc/origin; echo x >>/etc/origin; sync"]
      variants = ["full"]
      host_cpus = 1
      cpus = 1
      load = 1
      runs = 2
      warmup = 0
      time = "10ms")");
  // The results folder is the one that the lab can write to.
  const ProcessResult result =
      RunTool({"run", file, "--lab", "--out", scratch()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  EXPECT_EQ(ReadResults(scratch()).value().samples.size(), 2U);
  EXPECT_TRUE(ReadFile(disk).value() == before);
}

// The initrd has no env, so that comes from our BusyBox.
TEST_F(OwnGuests, CommandRunsInTheInitrdOnTheUsersKernel) {
  const ProcessResult result = RunTool(
      {"boot", "--lab", "--cpus", "1", "--kernel", Built("kernel") + "/bzImage",
       "--initrd", MakeOwnInitrd(scratch()), "--", "env", "sh", "-c",
       "cat /etc/origin /sys/kernel/pvslice/active"});
  EXPECT_EQ(result.output, "initrd\n1\n") << result.error;
}

TEST_F(OwnGuests, WrongFilesAreRefusedAtOnce) {
  const Path file =
      Write("mine.toml", "command = ['true']\ninitrd = 'lost.gz'");
  const std::string lost = scratch() / "lost.gz";
  for (const auto& [arguments, cause] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"run", file}, lost},
           {{"run", "locks", "--disk", file}, "would not use the disk"},
           {{"run", "locks", "--libvirt", "--variants", "no-ple"},
            "cannot turn PAUSE exits off"},
           {{"boot", "--disk", scratch(), "true"}, "is a folder"},
           {{"boot", "--qemu", lost, "true"}, lost}}) {
    const ProcessResult result = RunTool(arguments);
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_THAT(result.error, testing::HasSubstr(cause));
  }
}

}  // namespace

}  // namespace pvslice
