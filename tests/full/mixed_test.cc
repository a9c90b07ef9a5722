// SPDX-License-Identifier: GPL-2.0-or-later
// Our parts beside unpatched ones.
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using Mixed = ScratchTest;

// The feature is on only if all three have it.
void ExpectEveryGuestToBoot(bool patched_host) {
  for (const std::string& qemu :
       {Built("qemu"), std::string("/usr/bin/qemu-system-x86_64")}) {
    for (const std::string guest : {"7.3", "7.3-unpatched"}) {
      const bool offered = patched_host && !qemu.starts_with("/usr/bin/");
      const ProcessResult result =
          RunTool({"boot", "--cpus=2", "--qemu", qemu, "--guest-linux", guest,
                   offered ? "--stock=false" : "--stock", "--", "sh", "-c",
                   "cat /sys/kernel/pvslice/active || echo none"});
      EXPECT_EQ(result.output, guest != "7.3" ? "none\n"
                               : offered      ? "1\n"
                                              : "0\n")
          << qemu << " " << guest << result.error;
    }
  }
}

TEST_F(Mixed, EveryQemuAndGuestBootsOnOurHost) {
  MOVE_TO_LAB("--cpus", "1");
  ExpectEveryGuestToBoot(true);
}

TEST_F(Mixed, EveryQemuAndGuestBootsOnAnUnpatchedHost) {
  MOVE_TO_LAB("--cpus", "1", "--unpatched");
  ExpectEveryGuestToBoot(false);
}

TEST_F(Mixed, QemuRefusesTheFlagOnAnUnpatchedHost) {
  const ProcessResult result =
      RunTool({"lab", "--unpatched", "--cpus", "1", "--", Built("qemu"),
               "-machine", "microvm", "-accel", "kvm", "-display", "none",
               "-cpu", "host,kvm-pv-slice=on"});
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.error, testing::HasSubstr("built with CONFIG_KVM_SLICE"));
}

TEST_F(Mixed, UnpatchedGuestRunsOnOurHost) {
  const ProcessResult result = RunTool(
      {"run", "ipi", "--lab", "--kernel",
       Built("unpatched-kernel") + "/bzImage", "--variants", "stock,yield",
       "--cases", "2x/placement=pinned", "--runs", "1", "--out", scratch()});
  EXPECT_EQ(result.exit_status, 0) << result.error;
}

}  // namespace

}  // namespace pvslice
