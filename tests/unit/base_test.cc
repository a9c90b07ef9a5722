// SPDX-License-Identifier: GPL-2.0-or-later
#include <csignal>

#include "base/command_line.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using FileTest = ScratchTest;

TEST_F(FileTest, OversizedFileIsBadInput) {
  EXPECT_THAT(ReadFile(Write("f", "12345"), 4),
              FailsWith(2, "limit of 4 bytes"));
}

TEST_F(FileTest, FullDiskIsNamed) {
  EXPECT_THAT(WriteFile("/dev/full", "x"), FailsWith(1, "No space left"));
}

TEST_F(FileTest, TailKeepsTheLastLines) {
  EXPECT_EQ(TailOfFile(Write("log", "a\r\nb\r\nc\r\n"), 2), "b\nc");
}

TEST(ProcessTest, ArgumentsAreNeverExpanded) {
  EXPECT_EQ(OutputOf({.argv = {"echo", "$HOME; *"}}).value(), "$HOME; *\n");
}

TEST(ProcessTest, MissingProgramIsNamed) {
  EXPECT_THAT(OutputOf({.argv = {"/no/such"}}),
              FailsWith(1, "/no/such: No such file"));
}

TEST(ProcessTest, FailureQuotesTheProgram) {
  EXPECT_THAT(OutputOf({.argv = {"sh", "-c", "echo why >&2; exit 3"}}),
              FailsWith(1, "status 3: why"));
}

TEST(ProcessTest, ChildIsGoneWithItsOwner) {
  pid_t pid = 0;
  {
    ASSERT_OK_AND_ASSIGN(Process child,
                         Process::Start({.argv = {"sleep", "100"}}));
    pid = child.pid();
    EXPECT_THAT(child.Wait(absl::Milliseconds(1)), FailsWith(124, "sleep"));
  }
  EXPECT_EQ(kill(pid, 0), -1);
}

TEST(CommandLine, OnlyWordsThatAShellWouldChangeAreQuoted) {
  EXPECT_EQ(ShellWord("--cases=2x/a,stock#2"), "--cases=2x/a,stock#2");
  EXPECT_EQ(ShellWord(""), "''");
  EXPECT_EQ(ShellWord("#1"), "'#1'");
  EXPECT_EQ(ShellWord("it's $x"), R"('it'\''s $x')");
}

}  // namespace
}  // namespace pvslice
