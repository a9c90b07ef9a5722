// SPDX-License-Identifier: GPL-2.0-or-later
// The tool as it is installed, away from the checkout.
#include "base/tree.h"
#include "build/kernel_deb.h"
#include "results/store.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

class Package : public ScratchTest {
 protected:
  static Path BuildFolder() { return ToolPath().parent_path().parent_path(); }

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

TEST_F(Package, DebRunsAnExperiment) {
  ASSERT_OK(OutputOf(
      {.argv = {"cpack", "--config", BuildFolder() / "CPackConfig.cmake", "-B",
                scratch()}}));
  ASSERT_OK(OutputOf({.argv = {"sh", "-c", "dpkg-deb -x pvslice_*.deb root"},
                      .directory = scratch()}));
  ASSERT_OK(OutputOf(
      {.argv = {scratch() / "root/usr/bin/pvslice", "run", "locks", "--lab",
                "--runs", "1", "--host-cpus", "1", "--cpus", "1", "--time",
                "50ms", "--cases", "1x/placement=pinned", "--variants", "full",
                "--out", "out"},
       .directory = scratch()}));
  EXPECT_EQ(ReadResults(scratch() / "out").value().samples.size(), 1U);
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
                             HasSubstr("--prometheus")));

  const Path script = scratch() / "share/bash-completion/completions/pvslice";
  ASSERT_OK(OutputOf({.argv = {"shellcheck", script}}));
  EXPECT_EQ(Complete(script, {"c"}), "capacity check compare\n");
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
