// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the kernel's selftests on the lab's host, for each series of Linux.
#ifndef PVSLICE_TESTS_SUPPORT_SELFTEST_H_
#define PVSLICE_TESTS_SUPPORT_SELFTEST_H_

#include <string>
#include <vector>

#include "build/flavour.h"
#include "support/testing.h"

#define INSTANTIATE_FOR_EACH_SERIES(suite)                                 \
  INSTANTIATE_TEST_SUITE_P(Linux, suite,                                   \
                           testing::ValuesIn(std::vector<std::string>(     \
                               kLinuxSeries.begin(), kLinuxSeries.end())), \
                           SeriesName)

namespace pvslice {

// The parameter is the series.
class SeriesTest : public ScratchTest,
                   public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;
};

std::string SeriesName(const testing::TestParamInfo<std::string>& info);

// argv[0] is one of `pvslice build selftests`, for the lab's series.
ProcessResult Selftest(std::vector<std::string> argv);

// The same, but it must pass. Returns its output.
std::string Passed(const std::vector<std::string>& argv);

// One of our KVM selftests must skip just that many cases, and pass the rest.
void ExpectPassBut(const std::string& program, int skips);

}  // namespace pvslice

#endif  // PVSLICE_TESTS_SUPPORT_SELFTEST_H_
