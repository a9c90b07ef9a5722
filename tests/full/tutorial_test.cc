// SPDX-License-Identifier: GPL-2.0-or-later
// The commands of docs/tutorial.md work, and show what that page says they do.
#include <cstdlib>
#include <iostream>
#include <regex>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/testing.h"

namespace pvslice {
namespace {

struct TutorialStep {
  bool in_lab = false;  // It is typed into the shell that `pvslice lab` opens.
  std::string command;
  std::string first_line;  // Of the output that the page shows, if any.
  std::string output;
};

class Tutorial : public ScratchTest {
 protected:
  void ReadPage(const std::string& page) {
    std::string fence;
    for (absl::string_view line : absl::StrSplit(page, '\n')) {
      if (absl::ConsumePrefix(&line, "```")) {
        fence = std::string(line);
      } else if (fence != "console") {
        continue;
      } else if (const bool in_lab = absl::ConsumePrefix(&line, "lab# ");
                 in_lab || absl::ConsumePrefix(&line, "$ ")) {
        steps_.push_back({in_lab, std::string(line)});
      } else if (steps_.back().first_line.empty() && line != "...") {
        steps_.back().first_line = std::string(line);
      }
    }
  }

  absl::StatusOr<std::string> Shell(const std::string& command) const {
    return OutputOf(
        {.argv = {"bash", "-ec", command},
         .directory = scratch(),
         .environment = {
             {"PATH", absl::StrCat(ToolPath().parent_path().string(), ":",
                                   getenv("PATH"))}}});
  }

  // A form feed comes before each step's output.
  absl::Status RunLabSession(const std::string& opening) {
    std::string script;
    for (const TutorialStep& step : steps_) {
      if (step.in_lab)
        absl::StrAppend(&script, "printf '\\f'\n", step.command, "\n");
    }
    Write("session.sh", script);
    ASSIGN_OR_RETURN(const std::string output,
                     Shell(opening + " -- bash -e session.sh"));
    const std::vector<std::string> parts = absl::StrSplit(output, '\f');
    size_t next = 1;
    for (TutorialStep& step : steps_) {
      if (step.in_lab) step.output = parts.at(next++);
    }
    return absl::OkStatus();
  }

  // What `pattern`'s group holds in each output of that subcommand.
  std::vector<std::string> Shown(const std::string& subcommand,
                                 const std::string& pattern) const {
    std::vector<std::string> found;
    for (const TutorialStep& step : steps_) {
      std::smatch match;
      if (step.command.starts_with("pvslice " + subcommand) &&
          std::regex_search(step.output, match, std::regex(pattern)))
        found.push_back(match[1]);
    }
    return found;
  }

  std::vector<TutorialStep> steps_;
};

std::string WithoutFigures(const std::string& text) {
  return std::regex_replace(text, std::regex("[0-9. ]+"), " ");
}

TEST_F(Tutorial, CommandsDoWhatThePageSays) {
  ASSERT_OK_AND_ASSIGN(const std::string page,
                       ReadFile(SourceDir() / "docs/tutorial.md"));
  ReadPage(page);
  for (TutorialStep& step : steps_) {
    if (&step == &steps_.front()) {
      ASSERT_OK(RunLabSession(step.command));
    } else if (!step.in_lab) {
      ASSERT_OK_AND_ASSIGN(step.output, Shell(step.command));
    }
    // For whoever brings the page's output up to date.
    std::cout << "$ " << step.command << "\n" << step.output << std::flush;
    EXPECT_THAT(WithoutFigures(step.output),
                testing::HasSubstr(WithoutFigures(step.first_line)));
  }

  EXPECT_THAT(Shown("check", "web waits for.*\n.*% +(.*)"),
              testing::ElementsAre("other VMs: batch"));
  EXPECT_THAT(Shown("trial", "That is (\\w+) than off"),
              testing::ElementsAre("better"));
  EXPECT_THAT(Shown("policy web", "web .* (line) [0-9]+\\s"),
              testing::SizeIs(1));
  // Only the scheduler counts these, so they show when it acts.
  EXPECT_THAT(
      Shown("top", R"(web .* (\S+)\n)"),
      testing::ElementsAre("-", testing::MatchesRegex("[1-9][0-9]*"), "-"));
  EXPECT_THAT(Shown("run", "With full.* (fell|rose) from"),
              testing::ElementsAre("fell"));
}

}  // namespace
}  // namespace pvslice
