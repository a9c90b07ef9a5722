// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice lab and pvslice boot, and the flag in QEMU.
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;
using Boot = ScratchTest;

TEST_F(Boot, LabPassesOnOutputStatusAndSharedFiles) {
  const Path share = Write("a,b c/in", "from outside").parent_path();
  const ProcessResult result = RunTool(
      {"lab", "--cpus", "1", "--share", share, "--", "sh", "-c",
       R"(cat "$1/in"; echo why >&2; echo kept >"$1/out"; echo lost >"$1/../out"; exit 7)",
       "sh", share});
  EXPECT_EQ(result.exit_status, 7);
  EXPECT_EQ(result.output, "from outside");
  EXPECT_THAT(result.error, HasSubstr("why\n"));
  EXPECT_EQ(ReadFile(share / "out").value_or(""), "kept\n");
  EXPECT_FALSE(Exists(scratch() / "out"));
}

TEST_F(Boot, LabGivesKvmItsParametersFromTheCommandLine) {
  const ProcessResult result =
      RunTool({"lab", "--cpus", "1", "--append",
               "kvm.slice_ns=20000  kvm_amd.pause_filter_count=300", "--",
               "cat", "/sys/module/kvm/parameters/slice_ns",
               "/sys/module/kvm_amd/parameters/pause_filter_count"});
  EXPECT_EQ(result.exit_status, 0) << result.error;
  EXPECT_EQ(result.output, "20000\n300\n");
}

TEST_F(Boot, GuestInTheLabHasTheFeature) {
  const ProcessResult result =
      RunTool({"boot", "--lab", "--cpus", "2", "--", "sh", "-c",
               "cat /sys/kernel/pvslice/active; exit 3"});
  EXPECT_EQ(result.exit_status, 3) << result.error;
  EXPECT_EQ(result.output, "1\n");
}

TEST_F(Boot, FeatureStaysOffUnlessBothSidesAsk) {
  MOVE_TO_LAB("--cpus", "1");
  for (const char* flag : {"--stock", "--append=nopvslice"}) {
    const ProcessResult result = RunTool({"boot", "--cpus", "1", flag, "--",
                                          "cat", "/sys/kernel/pvslice/active"});
    EXPECT_EQ(result.output, "0\n") << flag << result.error;
  }
}

TEST_F(Boot, QemuRefusesTheFlagWhereItCannotWork) {
  ASSERT_OK_AND_ASSIGN(
      const ProcessResult result,
      Capture({.argv = {Built("qemu"), "-machine", "microvm", "-accel", "tcg",
                        "-display", "none", "-cpu", "max,kvm-pv-slice=on"}},
              absl::Minutes(1)));
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.error, HasSubstr("kvm-pv-slice needs KVM"));
}

}  // namespace
}  // namespace pvslice
