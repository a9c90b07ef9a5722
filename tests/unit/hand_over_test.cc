// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice passes the lab's commands to pvslice-lab, or says that it is missing.
#include "base/tree.h"
#include "cli/lab_commands.h"
#include "support/testing.h"

namespace pvslice {
namespace {

// A copy of pvslice with nothing beside it.
class HandOver : public ScratchTest {
 protected:
  void SetUp() override {
    std::filesystem::copy_file(ToolPath(), scratch() / "pvslice");
  }
  ProcessResult RunCopy(std::vector<std::string> argv) const {
    argv.insert(argv.begin(), scratch() / "pvslice");
    return Capture({.argv = argv}).value();
  }
};

TEST_F(HandOver, WithoutTheLabEachOfItsCommandsNamesThePackage) {
  for (const Command::Title& title : kLabCommands) {
    const ProcessResult result = RunCopy({title.name, "--any", "words"});
    EXPECT_EQ(result.exit_status, 77) << title.name;
    EXPECT_THAT(result.error, testing::HasSubstr("pvslice-lab"));
  }
}

TEST_F(HandOver, ArgumentsAndExitCodePassUnchanged) {
  std::filesystem::permissions(
      Write("pvslice-lab", "#!/bin/sh\nprintf '<%s>' \"$@\"; exit 9\n"),
      std::filesystem::perms::owner_all);
  const ProcessResult result = RunCopy({"-h", "lab", "--", "a b", ""});
  EXPECT_EQ(result.output, "<-h><lab><--><a b><>");
  EXPECT_EQ(result.exit_status, 9);
}

TEST_F(HandOver, AnArgumentThatIsNamedLikeALabCommandStaysOurs) {
  EXPECT_EQ(RunCopy({"compare", "run", "--help"}).exit_status, 0);
}

// So pvslice knows of every command that pvslice-lab has.
TEST_F(HandOver, BothProgramsListTheSameCommands) {
  const Path lab = ToolPath().replace_filename("pvslice-lab");
  const auto commands = [](const std::string& help) {
    return help.substr(help.find("Subcommands"));
  };
  EXPECT_EQ(commands(RunCopy({"--help"}).output),
            commands(OutputOf({.argv = {lab, "--help"}}).value()));
}

}  // namespace
}  // namespace pvslice
