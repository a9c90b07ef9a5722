// SPDX-License-Identifier: GPL-2.0-or-later
// The load generator, against servers that live in the test.
#include "harness/open_loop.h"

#include <fcntl.h>

#include <deque>

#include "harness/crew.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class UnwatchedWindow : public Window {
 public:
  absl::Status Begin() override { return absl::OkStatus(); }
  absl::Status Hold() override { return absl::OkStatus(); }
  absl::Status End() override { return absl::OkStatus(); }
};

// Answers nothing until `stall` has passed, and then everything, `times` times.
class StallingService : public Service {
 public:
  explicit StallingService(absl::Duration stall, int times = 1)
      : wakes_ns_(NowNs() + absl::ToInt64Nanoseconds(stall)), times_(times) {}

  absl::Status Send(uint64_t number, const Answered&) override {
    queue_.insert(queue_.end(), times_, number);
    return absl::OkStatus();
  }
  std::vector<pollfd> Watch() override {
    return {
        {.fd = queue_.empty() ? -1 : always_ready_.get(), .events = POLLIN}};
  }
  absl::Status Advance(const pollfd&, const Answered& answered) override {
    for (; !queue_.empty() && NowNs() >= wakes_ns_; queue_.pop_front())
      RETURN_IF_ERROR(answered(queue_.front()));
    return absl::OkStatus();
  }

 private:
  Fd always_ready_ = Open("/dev/zero", O_RDONLY).value();
  std::deque<uint64_t> queue_;
  int64_t wakes_ns_;
  int times_;
};

absl::StatusOr<Measurement> Offer(StallingService service, uint64_t seed = 1) {
  UnwatchedWindow window;
  return RunOpenLoop(
      &service, 2000,
      {.settings = {{"warmup", "10ms"}, {"time", "100ms"}}, .seed = seed},
      &window);
}

TEST(OpenLoopLoad, GapsAreExponential) {
  Arrivals arrivals(1000, 1);
  constexpr int kGaps = 100000;
  double total = 0;
  double longer_than_mean = 0;
  for (int i = 0; i < kGaps; ++i) {
    const auto gap = static_cast<double>(arrivals.NextGapNs());
    total += gap;
    longer_than_mean += gap > 1e6 ? 1 : 0;
  }
  EXPECT_NEAR(total / kGaps, 1e6, 1e4);
  EXPECT_NEAR(longer_than_mean / kGaps, std::exp(-1), 0.01);
}

TEST(OpenLoopLoad, StalledServerIsSentTheSameRequestsAndAllOfThemCount) {
  ASSERT_OK_AND_ASSIGN(const Measurement prompt,
                       Offer(StallingService(absl::ZeroDuration())));
  ASSERT_OK_AND_ASSIGN(const Measurement stalled,
                       Offer(StallingService(absl::Milliseconds(400))));
  EXPECT_NEAR(prompt.metrics.at("offered_rate"), 2000, 400);
  EXPECT_EQ(stalled.metrics.at("offered_rate"),
            prompt.metrics.at("offered_rate"));
  EXPECT_EQ(stalled.latency.count(), prompt.latency.count());
  // A client that waited for each reply would have one slow request.
  EXPECT_GT(stalled.latency.QuantileNs(0.5), 100e6);
  EXPECT_NE(
      Offer(StallingService(absl::ZeroDuration()), 2).value().latency.count(),
      prompt.latency.count());
}

TEST(OpenLoopLoad, RepeatedReplyIsAnError) {
  EXPECT_THAT(Offer(StallingService(absl::ZeroDuration(), 2)),
              FailsWith(1, "request 0 was answered twice"));
}

}  // namespace
}  // namespace pvslice
