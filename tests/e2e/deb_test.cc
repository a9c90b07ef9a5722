// SPDX-License-Identifier: GPL-2.0-or-later
// What apt and AppArmor make of our packages.
#include "absl/strings/str_replace.h"
#include "base/tree.h"
#include "build/debian.h"
#include "build/qemu_deb.h"
#include "support/testing.h"
#include "support/tool_debs.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

class Deb : public ScratchTest {
 protected:
  // QEMU's package around a small program: QEMU takes too long to build.
  void SetUp() override {
    Write("qemu/VERSION", "11.1.0\n");
    Write("qemu/LICENSE", "GPL\n");
    ASSERT_OK(PackQemu(workspace_, scratch() / "qemu", "/bin/true", scratch()));
  }
  Path qemu_deb() const { return scratch() / "pvslice-qemu.deb"; }

  const Workspace workspace_ = Workspace::FromEnvironment().value();
};

// This machine's packages, but for Proxmox's QEMU in place of Debian's data.
// What depends on that, such as Debian's QEMU, follows it to another name.
TEST_F(Deb, AptKeepsProxmox) {
  Write(
      "apt/status",
      absl::StrReplaceAll(ReadFile("/var/lib/dpkg/status").value(),
                          {{"qemu-system-data", "gone"}}) +
          "\nPackage: pve-qemu-kvm\nStatus: install ok installed\nVersion: 9\n"
          "Architecture: amd64\nConflicts: qemu-system-data\n");
  std::string index;
  for (const char* name : {"qemu-system-data", "ipxe-qemu"}) {
    absl::StrAppend(&index, "Package: ", name,
                    "\nVersion: 99\nFilename: ", name,
                    ".deb\nArchitecture: all\nSize: 1\n\n");
  }
  Write("archive/Packages", index);
  Write("apt/etc/apt/sources.list",
        "deb [trusted=yes] file:" + (scratch() / "archive").string() + " ./\n");
  ASSERT_OK(MakeDirectories(scratch() / "apt/var/lib/apt/lists/partial"));
  ASSERT_OK(MakeDirectories(scratch() / "apt/var/cache/apt"));
  const Path config = Write(
      "apt.conf", absl::StrCat("Dir \"", (scratch() / "apt").string(),
                               "\";\nDir::State::status \"",
                               (scratch() / "apt/status").string(), "\";\n"));
  const auto apt = [&](std::vector<std::string> argv) {
    argv.insert(argv.begin(), "apt-get");
    return OutputOf({.argv = argv, .environment = {{"APT_CONFIG", config}}});
  };
  ASSERT_OK(apt({"update"}));
  const Path host = ToolDeb("host", scratch());

  EXPECT_THAT(apt({"--simulate", "install", "qemu-system-data"}).value(),
              HasSubstr("Remv pve-qemu-kvm"));
  for (const Path& deb : {qemu_deb(), ToolDeb("lab", scratch())}) {
    ASSERT_OK_AND_ASSIGN(const std::string plan,
                         apt({"--simulate", "install", host, deb}));
    EXPECT_THAT(plan, testing::AllOf(HasSubstr("Inst pvslice"),
                                     testing::Not(HasSubstr("Remv"))));
  }
}

// This compiles the profile. No kernel here enforces it.
TEST_F(Deb, LibvirtsProfileOfDebian13HasOurQemu) {
  const Path root = scratch() / "root";
  ASSERT_OK(Extract(workspace_, {"apparmor"}, root));
  ASSERT_OK(
      Extract(workspace_, {"libvirt-daemon-driver-qemu", "trixie"}, root));
  const auto parse = [&](const char* action) {
    return OutputOf(
        {.argv = {root / "sbin/apparmor_parser", action, "--skip-kernel-load",
                  "--skip-cache", "--base", root / "etc/apparmor.d",
                  root / "etc/apparmor.d/libvirt/TEMPLATE.qemu"}});
  };
  const std::string rule = "/usr/bin/qemu-system-x86_64-pvslice rmix,";
  EXPECT_THAT(parse("--preprocess").value(), testing::Not(HasSubstr(rule)));

  ASSERT_OK(OutputOf({.argv = {"dpkg-deb", "-x", qemu_deb(), root}}));
  EXPECT_THAT(parse("--preprocess").value(), HasSubstr(rule));
  ASSERT_OK(parse("--add"));
  EXPECT_TRUE(Exists(root / "usr/bin/qemu-system-x86_64-pvslice"));
}

}  // namespace

}  // namespace pvslice
