// SPDX-License-Identifier: GPL-2.0-or-later
// The tool as it is installed, away from the checkout.
#include "base/tree.h"
#include "build/kernel_deb.h"
#include "results/store.h"
#include "support/testing.h"
#include "support/tool_debs.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

class Package : public ScratchTest {
 protected:
  std::string Complete(const Path& script,
                       const std::vector<std::string>& words) const {
    std::vector<std::string> argv = {
        "bash", "-c",
        R"(source "$0"; COMP_WORDS=(pvslice "$@"); COMP_CWORD=$#; _pvslice; echo "${COMPREPLY[*]}")",
        script};
    argv.insert(argv.end(), words.begin(), words.end());
    return OutputOf({.argv = argv}).value();
  }
};

TEST_F(Package, BothDebsRunAnExperiment) {
  for (const char* component : {"host", "lab"}) {
    ASSERT_OK(
        OutputOf({.argv = {"dpkg-deb", "-x", ToolDeb(component, scratch()),
                           scratch() / "root"}}));
  }
  ASSERT_OK(OutputOf(
      {.argv = {scratch() / "root/usr/bin/pvslice", "run", "locks", "--lab",
                "--runs", "1", "--host-cpus", "1", "--cpus", "1", "--time",
                "50ms", "--cases", "1x/placement=pinned", "--variants", "full",
                "--out", "out"},
       .directory = scratch()}));
  EXPECT_EQ(ReadResults(scratch() / "out").value().samples.size(), 1U);
}

TEST_F(Package, LabDebTakesItsFilesOverFromTheSinglePackage) {
  Write("old/DEBIAN/control",
        "Package: pvslice\nVersion: 0.1.0\nArchitecture: all\n"
        "Maintainer: pvslice\nDescription: both in one\n");
  Write("old/usr/bin/pvslice", "old");
  const Path agent = "usr/lib/pvslice/pvslice-agent";
  Write("old" / agent, "old");
  const Path old = scratch() / "old.deb";
  ASSERT_OK(OutputOf(
      {.argv = {"dpkg-deb", "--nocheck", "-b", scratch() / "old", old}}));
  const Path root = scratch() / "root";
  Write(root / "var/lib/dpkg/status", "");
  // That root has no libraries, and no shell for the packages' scripts.
  const auto dpkg = [&](std::vector<std::string> argv) {
    argv.insert(
        argv.begin(),
        {"dpkg", "--root", root, "--log=/dev/null", "--auto-deconfigure",
         "--force-depends,not-root,bad-path,script-chrootless"});
    return OutputOf({.argv = argv});
  };
  ASSERT_OK(dpkg({"--install", old}));

  // In this order the old package still owns the agent when the new one comes.
  ASSERT_OK(dpkg(
      {"--install", ToolDeb("lab", scratch()), ToolDeb("host", scratch())}));
  EXPECT_THAT(dpkg({"--search", "/" / agent}).value(),
              testing::StartsWith("pvslice-lab:"));
  const ProcessSpec plan = {
      .argv = {root / "usr/bin/pvslice", "run", "locks", "--dry-run"}};
  ASSERT_OK(OutputOf(plan));

  ASSERT_OK(dpkg({"--remove", "pvslice-lab"}));
  EXPECT_EQ(Capture(plan).value().exit_status, 77);
}

TEST_F(Package, ManualAndCompletionKnowTheCommands) {
  ASSERT_OK(OutputOf(
      {.argv = {"cmake", "--install", BuildFolder(), "--prefix", scratch()}}));
  ASSERT_OK_AND_ASSIGN(
      const ProcessResult page,
      Capture({.argv = {"groff", "-man", "-ww", "-Tascii", "-P-cbou",
                        scratch() / "share/man/man1/pvslice.1"}}));
  EXPECT_EQ(page.error, "");
  EXPECT_THAT(page.output,
              testing::AllOf(HasSubstr("pvslice domain enable DOMAIN"),
                             HasSubstr("--prometheus"),
                             HasSubstr("pvslice queue mail")));

  const Path script = scratch() / "share/bash-completion/completions/pvslice";
  ASSERT_OK(OutputOf({.argv = {"shellcheck", script}}));
  EXPECT_EQ(Complete(script, {"c"}), "check compare capacity\n");
  EXPECT_EQ(Complete(script, {"domain", ""}), "show enable disable\n");
  EXPECT_EQ(Complete(script, {"domain", "enable", "--com"}), "--commandline\n");
  EXPECT_EQ(Complete(script, {"run", "--lab", "fa"}), "fairness\n");
  EXPECT_EQ(Complete(script, {"compare", "--format", "m"}), "markdown\n");
  EXPECT_EQ(Complete(script, {"run", "--out", "lo"}), "\n");
}

TEST_F(Package, KernelConfigLosesOnlyTheDistributionsKeys) {
  EXPECT_EQ(PortableConfig(
                "\xEF\xBB\xBF"
                "CONFIG_X86_64=y\r\nCONFIG_SYSTEM_TRUSTED_KEYS="
                "\"debian/a.pem\"\r\n"
                "# CONFIG_MODULE_SIG_ALL is not set\r\nCONFIG_MODULE_SIG=y")
                .value(),
            "CONFIG_X86_64=y\nCONFIG_MODULE_SIG=y\n");
  const ProcessResult result = RunTool(
      {"build", "kernel-deb", "--config", Write("config", "CONFIG_ARM64=y\n")});
  EXPECT_EQ(result.exit_status, 2);
  EXPECT_THAT(result.error, HasSubstr("not the .config of an x86-64 kernel"));
}

TEST_F(Package, OldPaholeIsRefusedOnlyWithBtf) {
  Write("Documentation/process/changes.rst",
        "GNU C    8.1    gcc --version\npahole    1.26    pahole --version\n");
  const auto check = [&](const std::string& config) {
    Write("obj/.config", config);
    return CheckPahole(scratch());
  };
  EXPECT_THAT(check("CONFIG_PAHOLE_VERSION=124\nCONFIG_DEBUG_INFO_BTF=y\n"),
              FailsWith(77, "needs pahole 1.26, and this machine has 1.24"));
  ASSERT_OK(check("CONFIG_PAHOLE_VERSION=126\nCONFIG_DEBUG_INFO_BTF=y\n"));
  ASSERT_OK(check("CONFIG_PAHOLE_VERSION=124\n"));
}

}  // namespace

}  // namespace pvslice
