// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/in_lab.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "base/environment.h"
#include "support/testing.h"

namespace pvslice {

bool RanInLab(const std::vector<std::string>& flags) {
  if (InLab()) return false;
  const testing::TestInfo& test =
      *testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> arguments = {"lab"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const auto given = [&](const char* flag) {
    return std::ranges::find(flags, flag) != flags.end();
  };
  if (!given("--speed") && !given("--parallel") && !given("--intel")) {
    const int cpus =
        given("--cpus") ? std::stoi(std::ranges::find(flags, "--cpus")[1]) : 4;
    arguments.push_back(absl::StrCat("--speed=", 1.0 / cpus));
  }
  // Debian's 7.3 scans its memory in bursts, which would fall into a test by
  // chance.
  if (given("debian-7.3"))
    arguments.emplace_back("--append=damon_stat.enabled=0");
  arguments.insert(arguments.end(),
                   {"--", OwnExecutable(),
                    absl::StrCat("--gtest_filter=", test.test_suite_name(), ".",
                                 test.name())});
  const ProcessResult result = RunTool(arguments);
  EXPECT_EQ(result.exit_status, 0) << result.output << result.error;
  EXPECT_THAT(result.output, testing::HasSubstr("[  PASSED  ] 1 test."));
  return true;
}

std::string Built(const std::string& target) {
  const ProcessResult result = RunTool({"build", target});
  EXPECT_EQ(result.exit_status, 0) << result.error;
  return std::string(absl::StripAsciiWhitespace(result.output));
}

}  // namespace pvslice
