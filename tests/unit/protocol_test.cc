// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of the agent and of its protocol that need no VM.
#include <rapidcheck.h>

#include <csignal>
#include <thread>

#include "base/json_lines.h"
#include "harness/ledger.h"
#include "protocol/peer.h"
#include "support/testing.h"
#include "vm/spec.h"

namespace pvslice {
namespace {

TEST(LatencyHistogram, QuantilesAreWithinABucketOfTheTruth) {
  EXPECT_TRUE(rc::check([] {
    auto values = *rc::gen::nonEmpty(rc::gen::container<std::vector<int64_t>>(
        rc::gen::inRange<int64_t>(0, int64_t{1} << 40)));
    Histogram histogram;
    for (int64_t value : values) histogram.Record(value);
    std::sort(values.begin(), values.end());
    const auto median = static_cast<double>(values[(values.size() - 1) / 2]);
    RC_ASSERT(std::abs(histogram.QuantileNs(0.5) - median) <= 1 + median / 32);
    RC_ASSERT(histogram.QuantileNs(1) <= static_cast<double>(values.back()));
    RC_ASSERT(histogram.max_ns() == values.back());
  }));
}

TEST(MessageLedger, FindsLostRepeatedAndInventedMessages) {
  Ledger ledger;
  for (uint64_t number = 0; number < 3; ++number)
    EXPECT_EQ(ledger.Send(), number);
  ASSERT_OK(ledger.Receive(2));
  ASSERT_OK(ledger.Receive(0));
  EXPECT_EQ(ledger.Outstanding(), 1U);
  EXPECT_THAT(ledger.Receive(2), FailsWith(1, "arrived twice"));
  EXPECT_THAT(ledger.Receive(3), FailsWith(1, "never sent"));
}

absl::StatusOr<Json> ReceiveFromGuest(const std::string& bytes) {
  ASSIGN_OR_RETURN(auto ends, SocketPair());
  signal(SIGPIPE, SIG_IGN);
  const std::jthread guest(
      [&] { WriteAll(ends.second.get(), bytes).IgnoreError(); });
  return JsonLines(std::move(ends.first)).Receive(absl::Minutes(1));
}

TEST(AgentProtocol, GuestCannotExhaustTheHost) {
  EXPECT_EQ(ReceiveFromGuest("{\"a\":1}\n").value().at("a"), 1);
  EXPECT_THAT(ReceiveFromGuest(std::string(5 << 20, 'x')),
              FailsWith(1, "longer than 4 MiB"));
  EXPECT_THAT(ReceiveFromGuest("{\"a\":" + std::string(100000, '[') +
                               std::string(100000, ']') + "}\n"),
              FailsWith(1, "not a plain JSON object"));
  EXPECT_THAT(ReceiveFromGuest("\xff\n"),
              FailsWith(1, "not a plain JSON object"));
}

TEST(AgentProtocol, ResultArrivesWhole) {
  event::Result sent = {
      .seconds = 2, .operations = 3, .metrics = {{"a", -1.5}}};
  for (const int64_t ns : {0, 900, 70'001, 123'456'789})
    sent.latency.Record(ns);
  const auto got = std::get<event::Result>(ParseEvent(ToJson(sent)).value());
  EXPECT_EQ(got.metrics, sent.metrics);
  for (const double fraction : {0.2, 0.5, 0.7, 1.0})
    EXPECT_EQ(got.latency.QuantileNs(fraction),
              sent.latency.QuantileNs(fraction));
}

TEST(AgentProtocol, NoDefaultFillsAGap) {
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"kind": "exit"})", "\"status\" must be present"},
           {R"({"kind": "exit", "status": "0"})", "whole number"},
           {R"({"kind": "done", "more": 1})", "\"more\" must be a known field"},
           {R"({"kind": "run"})", "no message \"run\""}}) {
    EXPECT_THAT(ParseEvent(Json::parse(text)), FailsWith(1, cause));
  }
  Job job = {.settings = ThreadSettings().values()};
  ASSERT_OK(SettingsOf<ThreadSettings>(job));
  EXPECT_THAT(SettingsOf<CaseSettings>(job), FailsWith(1, "other settings"));
  job.settings.erase("threads");
  EXPECT_THAT(SettingsOf<ThreadSettings>(job), FailsWith(1, "other settings"));
}

TEST(AgentProtocol, AbsurdBucketsStayInsideTheHistogram) {
  const Histogram histogram =
      Histogram::FromBuckets({{INT64_MAX, 1}, {INT64_MIN, 1}}, INT64_MAX);
  EXPECT_EQ(histogram.Buckets().size(), 2U);
}

TEST(QemuCommandLine, UsersTextStaysOneValue) {
  const std::vector<std::string> argv =
      QemuCommand({.name = "a,process=b",
                   .features = {.pv_slice = true, .cpu_flags = "-avx"},
                   .console_log = "x,y"},
                  3, 4);
  EXPECT_THAT(argv,
              testing::IsSupersetOf({"guest=a,,process=b,debug-threads=on",
                                     "file,id=console,path=x,,y",
                                     "host,kvm-pv-slice=on,-avx"}));
  EXPECT_EQ(std::count(argv.begin(), argv.end(), "-cpu"), 1);
}

}  // namespace
}  // namespace pvslice
