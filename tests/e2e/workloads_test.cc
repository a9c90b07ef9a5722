// SPDX-License-Identifier: GPL-2.0-or-later
// The workloads that need more than a plain guest.
#include "support/one_sample.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using Workloads = ScratchTest;

TEST_F(Workloads, HackbenchCountsWholeRunsOfMessages) {
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       OneSample("hackbench", "10ms", scratch()));
  EXPECT_NEAR(sample.metrics.at("throughput") * sample.seconds, 40000, 1);
}

// One run of each variant, with two vCPUs for each guest on two CPUs.
std::map<std::string, Sample> RunSmall(const std::string& experiment,
                                       const std::string& only,
                                       const std::string& variants,
                                       const Path& out,
                                       const std::string& time = "300ms") {
  const std::vector<Sample> all =
      OneRun(experiment, 2, only, variants, time, out).value();
  std::map<std::string, Sample> samples;
  for (const Sample& sample : all) samples[sample.variant] = sample;
  return samples;
}

TEST_F(Workloads, UserLocksAreSparedByTheHostOnlyWithPassThrough) {
  const auto samples = RunSmall("user-locks", "2x/placement=pinned",
                                "observe,adaptive,rseq,full", scratch());
  const auto count = [&](const char* variant) {
    return samples.at(variant).metrics.at("user_holder_preemptions");
  };
  for (const char* variant : {"observe", "adaptive", "rseq"})
    EXPECT_GT(count(variant), 4 * count("full")) << variant;
  EXPECT_GT(samples.at("full").counters.at("slice_user_grants"), 0U);
}

TEST_F(Workloads, UserLocksAreSparedByTheGuestThoughItsClockCanSchedule) {
  const auto samples = RunSmall("user-locks", "1x/placement=pinned",
                                "observe,rseq", scratch(), "1s");
  EXPECT_GT(samples.at("observe").metrics.at("guest_holder_preemptions"),
            5 * samples.at("rseq").metrics.at("guest_holder_preemptions"));
}

TEST_F(Workloads, FutexTimesItsBuckets) {
  const auto samples =
      RunSmall("futex", "2x/placement=pinned", "no-wake-q,full", scratch());
  EXPECT_GT(samples.at("full").metrics.at("bucket_hold"), 0);
  EXPECT_GT(samples.at("full").counters.at("slice_requests"), 0U);
}

TEST_F(Workloads, TlbAndFilesMakeVcpusWaitForEachOther) {
  for (const char* name : {"tlb", "files"}) {
    const Sample sample = RunSmall(name, "2x/placement=pinned", "yield",
                                   scratch() / name, "100ms")
                              .at("yield");
    EXPECT_GT(sample.metrics.at("throughput"), 0) << name;
    EXPECT_GT(sample.counters.at("ranked_yield_attempts"), 0U) << name;
  }
}

TEST_F(Workloads, AbuseReachesTheHostAndRealTimeThreadsAreTimed) {
  const Sample sample = RunSmall("fairness", "2x/placement=pinned/realtime=on",
                                 "full", scratch(), "500ms")
                            .at("full");
  EXPECT_GT(sample.counters.at("slice_grants"), 0U);
  EXPECT_GT(sample.counters.at("borrowed_runs"), 0U);
  EXPECT_GT(sample.metrics.at("realtime_wakeup_p99"), 0);
}

}  // namespace

}  // namespace pvslice
