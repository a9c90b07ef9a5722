// SPDX-License-Identifier: GPL-2.0-or-later
// The Intel lab, and the kernel's selftests on the real kvm_intel there.
#include "support/in_lab.h"
#include "support/selftest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

ProcessResult OnIntel(std::vector<std::string> flags, const std::string& script,
                      const std::string& argument = "") {
  flags.insert(flags.begin(), {"lab", "--intel"});
  flags.insert(flags.end(), {"--", "sh", "-ec", script, "sh", argument});
  return RunTool(flags);
}

using IntelLab = ScratchTest;

TEST_F(IntelLab, FlagsShapeTheHostAndTheCommandsResultIsOurs) {
  const ProcessResult result =
      OnIntel({"--cpus", "4", "--smt", "--memory", "300", "--append",
               "kvm_intel.enable_apicv=0"},
              "grep -c GenuineIntel /proc/cpuinfo\n"
              "cat /sys/devices/system/cpu/cpu3/topology/thread_siblings_list\n"
              "grep -c 'MemTotal: *2..... kB' /proc/meminfo\n"
              "cat /sys/module/kvm_intel/parameters/enable_apicv\n"
              "echo complaint >&2; exit 42");
  EXPECT_EQ(result.exit_status, 42) << result.error;
  EXPECT_EQ(result.output, "4\n2-3\n1\nN\n");
  EXPECT_THAT(result.error, HasSubstr("complaint\n"));
}

TEST_F(IntelLab, CpusShareNoCoreUnlessAsked) {
  const ProcessResult result =
      OnIntel({"--cpus", "3", "--memory", "256"},
              "cat /sys/devices/system/cpu/cpu?/topology/thread_siblings_list");
  EXPECT_EQ(result.output, "0\n1\n2\n") << result.error;
}

TEST_F(IntelLab, OnlyChangesToASharedFolderLast) {
  const Path seen = Write("seen", "outside\n");
  const Path share = Write("a share, too/doomed", "").parent_path();
  const ProcessResult result =
      OnIntel({"--cpus", "1", "--memory", "256", "--share", share},
              "cd \"$1\"; cat ../seen; echo inside >../seen\n"
              "rm doomed; mkdir new; seq 100000 >draft; mv draft new/long\n"
              "ln -s new/long soft; ln new/long hard; chmod 600 hard\n"
              "touch -d @1000 hard; stat -Lc '%a %h %Y' soft; ls",
              share);
  EXPECT_EQ(result.exit_status, 0) << result.error;
  EXPECT_EQ(result.output, "outside\n600 2 1000\nhard\nnew\nsoft\n");
  EXPECT_EQ(ReadFile(seen).value(), "outside\n");
  EXPECT_TRUE(ReadFile(share / "soft").value() ==
              OutputOf({.argv = {"seq", "100000"}}).value());
}

TEST_F(IntelLab, AWarningWouldPanicAndAPanicFailsTheRun) {
  const ProcessResult result =
      OnIntel({"--cpus", "2", "--memory", "256"},
              "cat /proc/sys/kernel/panic_on_warn\n"
              "echo 1 >/proc/sys/vm/panic_on_oom; sleep 1\n"
              "echo 1 >/proc/sys/vm/overcommit_memory\n"
              "dd if=/dev/zero of=/dev/null bs=1G count=1");
  EXPECT_EQ(result.output, "1\n");
  EXPECT_EQ(result.exit_status, kExitFailed);
  EXPECT_THAT(result.error, HasSubstr("it panicked or shut down"));
  EXPECT_THAT(result.error, HasSubstr("Out of memory"));
}

class IntelSelftests : public SeriesTest {
 protected:
  // kvm_intel turns off, without a word, what the CPU lacks.
  static void ExpectPass(const std::string& program, int skips = 0) {
    const Path parameters = "/sys/module/kvm_intel/parameters";
    EXPECT_EQ(ReadFile(parameters / "enable_apicv").value(), "Y\n");
    EXPECT_EQ(ReadFile(parameters / "ept").value(), "Y\n");
    EXPECT_NE(ReadFile(parameters / "ple_gap").value(), "0\n");
    ExpectPassBut(program, skips);
  }
};

TEST_P(IntelSelftests, RankedYield) {
  MOVE_TO_LAB("--intel", "--linux", GetParam());
  ExpectPass("ranked_yield_test");
}

TEST_P(IntelSelftests, SliceExtension) {
  MOVE_TO_LAB("--intel", "--cpus", "2", "--linux", GetParam());
  // Only the first series is configured with swap, which one case needs.
  const bool swaps = GetParam() == kLinuxSeries[0];
  for (const char* step : {"mkswap", "swapon"}) {
    if (!swaps) break;
    ASSERT_OK(OutputOf({.argv = {step, "/dev/ram0"}}));
  }
  ExpectPass("slice_test", /*skips=*/swaps ? 0 : 1);
}

TEST_P(IntelSelftests, WakeBoostAndCoStart) {
  MOVE_TO_LAB("--intel", "--cpus", "3", "--linux", GetParam());
  ExpectPass("wake_boost_test");
  ExpectPass("co_start_test");
}

INSTANTIATE_FOR_EACH_SERIES(IntelSelftests);

}  // namespace
}  // namespace pvslice
