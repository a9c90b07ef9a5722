// SPDX-License-Identifier: GPL-2.0-or-later
// docs/deploy.md, followed on a Debian 13 host with systemd, AppArmor and
// libvirt. The folder debian13 has the scripts.
#include <unistd.h>

#include "absl/strings/match.h"
#include "build/debian.h"
#include "lab/lab.h"
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class Debian13 : public ScratchTest {
 protected:
  absl::Status MakeDisk(const std::string& package = "") const {
    ASSIGN_OR_RETURN(const Workspace workspace, Workspace::FromEnvironment());
    ASSIGN_OR_RETURN(const std::vector<std::string> mirrors, Mirrors());
    std::vector<std::string> argv = {
        SourceDir() / "tests/full/debian13/make-disk.sh", mirrors.front(),
        workspace.cache / "debian13", scratch(), package};
    if (geteuid() != 0) argv.insert(argv.begin(), "sudo");
    return OutputOf({.argv = argv, .foreground = true}).status();
  }

  // One boot, which runs that step of guide.sh.
  absl::Status Boot(const std::string& step,
                    const std::vector<std::string>& more = {}) const {
    std::vector<std::string> argv = LabMachine({.speed = 0.5});
    argv.insert(argv.begin(), Built("qemu"));
    argv.insert(argv.end(), {"-nodefaults", "-display", "none", "-no-reboot",
                             "-smp", "2", "-m", "2048", "-serial", "stdio",
                             "-smbios", "type=1,serial=" + step, "-drive",
                             "file=disk,format=raw,if=virtio,cache=unsafe"});
    argv.insert(argv.end(), more.begin(), more.end());
    ASSIGN_OR_RETURN(
        const std::string console,
        OutputOf({.argv = argv, .directory = scratch()}, absl::Minutes(60)));
    std::cout << console;
    if (!absl::StrContains(console, "\npassed: " + step))
      return Failed("the step `", step, "` failed");
    return absl::OkStatus();
  }
};

// For a disk that has no boot loader yet.
std::vector<std::string> DirectBoot() {
  return {"-kernel",
          "vmlinuz",
          "-initrd",
          "initrd.img",
          "-append",
          "root=LABEL=root console=ttyS0 quiet " + LabKernelArguments({})};
}

// The package is this machine's, so on Debian 12 this also shows that one
// package serves both releases.
TEST_F(Debian13, TheSchedulerShortensWaitsOnDebiansKernelAndGoes) {
  const Path build = ToolPath().parent_path().parent_path();
  ASSERT_OK(OutputOf({.argv = {"cpack", "--config", build / "CPackConfig.cmake",
                               "-B", scratch() / "debs"}}));
  Path package;
  for (const auto& file :
       std::filesystem::directory_iterator(scratch() / "debs")) {
    if (file.path().filename().string().starts_with("pvslice_")) package = file;
  }
  ASSERT_OK(MakeDisk(package));
  ASSERT_OK(Boot("scheduler", DirectBoot()));
}

TEST_F(Debian13, TheGuideInstallsRunsAndRollsBack) {
  ASSERT_OK(MakeDisk());
  // The first boot installs GRUB, which then chooses the kernel.
  ASSERT_OK(Boot("install", DirectBoot()));
  ASSERT_OK(Boot("use"));
  ASSERT_OK(Boot("remove"));
}

}  // namespace
}  // namespace pvslice
