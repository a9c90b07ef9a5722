// SPDX-License-Identifier: GPL-2.0-or-later
// A guest that serves a client outside it.
#include "results/store.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using ServedGuest = ScratchTest;

TEST_F(ServedGuest, RedisAnswersTheSameRequestsUnderEachVariant) {
  const ProcessResult result = RunTool(
      {"run", "redis", "--lab", "--lab-speed=0.5", "--host-cpus=1", "--cpus=1",
       "--runs=1", "--time=300ms", "--rate=800", "--cases=2x/placement=pinned",
       "--variants=stock@base_slice_ns=20000000,tuned",
       "--tuned=base_slice_ns=500000,thread_slice_ns=100000", "--out",
       scratch()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch()));
  ASSERT_EQ(results.samples.size(), 2U);
  const bool tuned_first = results.samples[0].variant == "tuned";
  const auto& tuned = results.samples[tuned_first ? 0 : 1].metrics;
  const auto& slow = results.samples[tuned_first ? 1 : 0].metrics;
  EXPECT_NEAR(tuned.at("offered_rate"), slow.at("offered_rate"), 1e-6);
  EXPECT_NEAR(tuned.at("throughput"), 800, 150);
  EXPECT_EQ(results.tunings.at(0).parameters.at("thread_slice_ns"), "100000");
  EXPECT_EQ(results.header.environment.at("client_cpus"), "1");
}

TEST_F(ServedGuest, TraceShowsTheWaitsAndOnlyHostBoosts) {
  const ProcessResult result =
      RunTool({"run", "redis", "--lab", "--lab-speed=0.33", "--trace",
               "--host-cpus=2", "--cpus=1", "--runs=1", "--time=300ms",
               "--rate=400", "--cases=2x/placement=pinned",
               "--variants=stock,host", "--out", scratch()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch()));
  ASSERT_EQ(results.samples.size(), 2U);
  std::map<std::string, double> waits;
  for (const Sample& sample : results.samples) {
    waits[sample.variant] = sample.metrics.at("tail_vcpu_waits") +
                            sample.metrics.at("tail_vhost_waits");
    for (const char* counter : {"wake_boosts", "io_thread_boosts"})
      EXPECT_EQ(sample.counters.at(counter) > 0, sample.variant == "host")
          << counter;
  }
  EXPECT_GT(waits.at("stock"), 0);
  EXPECT_THAT(
      ReadFile(scratch() / "traces/2x-placement=pinned-stock.txt").value_or(""),
      testing::HasSubstr("waits behind a neighbour"));
}

TEST_F(ServedGuest, WaitingClientSendsOneRequestAtATimeToDebiansGuest) {
  const ProcessResult result = RunTool(
      {"run", "redis-sync", "--lab", "--linux=debian-6.1", "--host-cpus=1",
       "--cpus=1", "--runs=1", "--time=20ms", "--warmup=0",
       "--cases=1x/placement=pinned", "--variants=stock", "--out", scratch()});
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch()));
  EXPECT_THAT(results.header.environment.at("host_kernel"),
              testing::StartsWith("6.1.0-"));
  // Throughput and the round trip are then each other's inverse.
  const auto& metrics = results.samples.at(0).metrics;
  EXPECT_NEAR(metrics.at("throughput") * metrics.at("latency_p50") / 1e6, 1,
              0.25);
}

}  // namespace
}  // namespace pvslice
