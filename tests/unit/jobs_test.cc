// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/jobs.h"

#include "base/affinity.h"
#include "base/environment.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TEST(Jobs, AreOneForEachCpuUnlessAPositiveNumberIsAskedFor) {
  const std::string before = Variable("PVSLICE_JOBS");
  const auto jobs = [](const char* value) {
    setenv("PVSLICE_JOBS", value, 1);
    return static_cast<size_t>(ParallelJobs());
  };
  EXPECT_EQ(jobs("1000"), 1000U);
  for (const char* value : {"", "0", "-1", "many"})
    EXPECT_EQ(jobs(value), AllowedCpus().size()) << value;
  setenv("PVSLICE_JOBS", before.c_str(), 1);
}

}  // namespace
}  // namespace pvslice
