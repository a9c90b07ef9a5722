// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/selftest.h"

#include "absl/strings/str_replace.h"
#include "support/in_lab.h"

namespace pvslice {
// What the lab builds is lost when it ends.
void SeriesTest::SetUp() { Built("selftests-" + GetParam()); }

std::string SeriesName(const testing::TestParamInfo<std::string>& info) {
  return absl::StrReplaceAll(info.param, {{".", "_"}});
}

ProcessResult Selftest(std::vector<std::string> argv) {
  argv[0] = Built("selftests") + "/" + argv[0];
  return Capture({.argv = argv}).value();
}

std::string Passed(const std::vector<std::string>& argv) {
  const ProcessResult result = Selftest(argv);
  EXPECT_EQ(result.exit_status, 0) << result.output << result.error;
  return result.output;
}

void ExpectPassBut(const std::string& program, int skips) {
  const ProcessResult result = Selftest({program});
  EXPECT_EQ(result.exit_status, skips == 0 ? 0 : 4) << result.error;
  EXPECT_THAT(result.output, testing::HasSubstr("TAP version 13\n1.."));
  EXPECT_THAT(result.output, testing::HasSubstr(absl::StrCat(
                                 "fail:0 xfail:0 xpass:0 skip:", skips, " ")));
}

}  // namespace pvslice
