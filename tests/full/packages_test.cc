// SPDX-License-Identifier: GPL-2.0-or-later
// The kernel's and QEMU's packages, unpacked and run in the lab.
#include "base/environment.h"
#include "support/in_lab.h"
#include "support/migration.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using Packages = ScratchTest;

TEST_F(Packages, NewestQemuMigratesTheFlag) {
  if (InLab()) {
    ExpectGrantsAfterRestore(Path("usr/bin/qemu-system-x86_64-pvslice"),
                             scratch());
    return;
  }
  // The lab starts in our working directory.
  ASSERT_OK(OutputOf(
      {.argv = {"dpkg-deb", "-x", Built("qemu-11.1-deb"), scratch()}}));
  const Path before = std::filesystem::current_path();
  std::filesystem::current_path(scratch());
  RanInLab({"--cpus", "1"});
  std::filesystem::current_path(before);
}

// The lab builds nothing, which shows whether a result counts as up to date.
TEST_F(Packages, QemuIsOutdatedByANewLibrary) {
  Built("qemu-11.1-deb");
  ProcessSpec spec = {.argv = {ToolPath(), "build", "qemu-11.1-deb"},
                      .environment = {{"PVSLICE_LAB", "1"}}};
  ASSERT_OK(OutputOf(spec));
  const Path query = Write("bin/dpkg-query",
                           "#!/bin/sh\n/usr/bin/dpkg-query \"$@\"\n"
                           "echo librbd-dev 1\n");
  std::filesystem::permissions(query, std::filesystem::perms::owner_all);
  spec.environment["PATH"] = query.parent_path().string() + ":/usr/bin:/bin";
  EXPECT_THAT(Capture(spec).value().error,
              testing::HasSubstr("run `pvslice build qemu-11.1-deb`"));
}

// From the lab's configuration: a distribution's takes hours.
TEST_F(Packages, KernelBootsWithTheFeature) {
  const ProcessResult built =
      RunTool({"build", "kernel-deb", "--config", Built("kernel") + "/config"});
  ASSERT_EQ(built.exit_status, 0) << built.error;
  ASSERT_OK(OutputOf(
      {.argv =
           {"sh", "-ec",
            R"(dpkg-deb -x "$1"/linux-image-*.deb .; ls "$1"/linux-headers-*.deb; mv boot/vmlinuz-*-pvslice vmlinuz)",
            "sh", built.output.substr(0, built.output.size() - 1)},
       .directory = scratch()}));
  const ProcessResult result = RunTool({"boot", "--lab", "--cpus", "1",
                                        "--kernel", scratch() / "vmlinuz", "--",
                                        "cat", "/sys/kernel/pvslice/active"});
  EXPECT_EQ(result.output, "1\n") << result.error;
}

}  // namespace

}  // namespace pvslice
