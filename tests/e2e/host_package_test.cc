// SPDX-License-Identifier: GPL-2.0-or-later
// The package pvslice, on a host that has nothing else of ours.
#include <regex>

#include "base/tree.h"
#include "support/testing.h"
#include "support/tool_debs.h"

namespace pvslice {
namespace {

class HostPackage : public ScratchTest {
 protected:
  using Names = std::vector<std::string>;

  void SetUp() override {
    ASSERT_OK(OutputOf({.argv = {"dpkg-deb", "--raw-extract",
                                 ToolDeb("host", scratch()), root()}}));
  }
  Path root() const { return scratch() / "root"; }
  Path tool() const { return root() / "usr/bin/pvslice"; }

  // The first group of each match.
  static Names Matches(const std::string& text, const char* pattern) {
    const std::regex compiled(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), compiled, 1),
            std::sregex_token_iterator()};
  }

  // What a maintainer script asks of systemctl, on a host that seems to run
  // systemd.
  std::string SystemctlCalls(const std::string& script,
                             const Names& arguments) const {
    std::filesystem::permissions(
        Write("bin/systemctl", "#!/bin/sh\necho \"$*\"\n"),
        std::filesystem::perms::owner_all);
    Names argv = {
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-ec",
        R"(mount -t tmpfs tmpfs /run; mkdir -p /run/systemd/system; exec "$0" "$@")",
        root() / "DEBIAN" / script};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return OutputOf({.argv = argv,
                     .environment = {{"PATH", (scratch() / "bin").string() +
                                                  ":/usr/bin:/bin"}}})
        .value();
  }
};

// Debian 12 and 13, Proxmox VE 8 and 9 and Ubuntu 24.04 all have these. Link
// any other library statically, or leave its user to pvslice-lab.
TEST_F(HostPackage, NeedsOnlyLibrariesThatEveryHostHas) {
  const Names needed =
      Matches(OutputOf({.argv = {"objdump", "-p", tool()}}).value(),
              R"(NEEDED +(\S+))");
  EXPECT_THAT(needed, testing::Contains("libc.so.6"));
  EXPECT_THAT(needed,
              testing::IsSubsetOf({"ld-linux-x86-64.so.2", "libbpf.so.1",
                                   "libc.so.6", "libgcc_s.so.1", "libm.so.6",
                                   "libmicrohttpd.so.12", "libstdc++.so.6",
                                   "libtomlplusplus.so.3", "libxml2.so.2"}));

  // A package that was renamed to NAMEt64 still provides NAME.
  const std::string control = ReadFile(root() / "DEBIAN/control").value();
  const Names packages = Matches(Matches(control, "Depends:(.*)").at(0),
                                 R"( (lib\S+?)(?:t64)?(?= |,|$))");
  EXPECT_THAT(packages, testing::Contains("libc6"));
  EXPECT_THAT(packages, testing::IsSubsetOf({"libbpf1", "libc6", "libgcc-s1",
                                             "libmicrohttpd12", "libstdc++6",
                                             "libtomlplusplus3", "libxml2"}));
  EXPECT_THAT(control, testing::Not(testing::HasSubstr("Recommends:")));
}

TEST_F(HostPackage, RunsAHostsCommands) {
  const std::string domain =
      Write("vm.xml",
            "<domain type='kvm'><name>vm</name><os><type "
            "arch='x86_64'>hvm</type></os></domain>");
  const std::string results =
      root() / "usr/share/doc/pvslice/docs/figures/redis";
  for (const Names& argv :
       {Names{tool(), "domain", "enable", domain},
        Names{tool(), "compare", results},
        Names{tool(), "report", results, "-o", "page.html"}}) {
    ASSERT_OK(OutputOf({.argv = argv, .directory = scratch()}));
  }
  EXPECT_TRUE(Exists(scratch() / "page.html"));
  EXPECT_FALSE(Exists(root() / "usr/share/pvslice/host-kvm"));
}

TEST_F(HostPackage, StartsNoUnitButRestartsAndStopsEach) {
  EXPECT_EQ(SystemctlCalls("postinst", {"configure", ""}), "");
  EXPECT_EQ(SystemctlCalls("prerm", {"upgrade", "9"}), "");
  const Names units = ListTree(root() / "usr/lib/systemd/system").value();
  ASSERT_THAT(units, testing::Contains("pvslice-exporter.service"));
  EXPECT_THAT(Matches(SystemctlCalls("postinst", {"configure", "0.1.0"}),
                      "try-restart (.*)"),
              testing::IsSupersetOf(units));
  EXPECT_THAT(
      Matches(SystemctlCalls("prerm", {"remove"}), "disable --now (.*)"),
      testing::IsSupersetOf(units));
  EXPECT_EQ(SystemctlCalls("postrm", {"remove"}), "daemon-reload\n");
}

}  // namespace
}  // namespace pvslice
