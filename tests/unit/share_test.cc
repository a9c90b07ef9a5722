// SPDX-License-Identifier: GPL-2.0-or-later
// How much our sched_ext scheduler finds each thread to be due.
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "unit/kernel_arithmetic.h"

namespace pvslice {
namespace {

constexpr s64 kMs = 1'000'000;

// From a nested idle cgroup's to that of a wide VM with the greatest
// cpu.weight.
u64 AnyWeight() { return Any<u64>(SHARE_LEAST, 32) << Any(0, 26); }

struct Member {
  u64 weight;
  u64 vtime;
};

TEST(Share, LeadsAddUpToNothingWhateverThreadsDo) {
  EXPECT_TRUE(rc::check([] {
    // Virtual time wraps around.
    share_clock clock = {.now = *rc::gen::arbitrary<u64>()};
    std::vector<Member> members;
    for (int step = 0; step < 200; ++step) {
      const auto some =
          members.begin() + Any<ptrdiff_t>(0, std::ssize(members) + 1);
      if (some == members.end()) {
        const u64 weight = AnyWeight();
        members.push_back({weight, share_join(&clock, weight, Any(-kMs, kMs))});
      } else if (Any(0, 4) == 0) {
        share_leave(&clock, some->vtime, some->weight);
        members.erase(some);
      } else {
        some->vtime =
            share_run(&clock, some->vtime, some->weight, Any<u64>(0, 3 * kMs));
      }
      s64 sum = 0;
      for (const Member& member : members)
        sum += share_lead(&clock, member.vtime, member.weight);
      RC_ASSERT(std::abs(sum) <=
                static_cast<s64>(clock.weight >> SHARE_TIME_SHIFT) + 200);
    }
  }));
}

TEST(Share, ThreadKeepsItsLeadOnAnotherClock) {
  EXPECT_TRUE(rc::check([] {
    share_clock clock = {};
    share_join(&clock, AnyWeight(), 0);
    const u64 weight = AnyWeight();
    const s64 lead = Any(-8 * kMs, 8 * kMs);
    const u64 vtime = share_join(&clock, weight, lead);
    RC_ASSERT(std::abs(share_lead(&clock, vtime, weight) - lead) < 1000);
  }));
}

TEST(Share, RunningPutsAThreadAheadByWhatOthersWereDue) {
  share_clock clock = {};
  const u64 heavy = share_join(&clock, 3 * SHARE_NORMAL, 0);
  u64 light = share_join(&clock, SHARE_NORMAL, 0);
  light = share_run(&clock, light, SHARE_NORMAL, 4 * kMs);
  EXPECT_EQ(share_lead(&clock, light, SHARE_NORMAL), 3 * kMs);
  EXPECT_EQ(share_lead(&clock, heavy, 3 * SHARE_NORMAL), -3 * kMs);
}

TEST(Share, ThreadThatIsOwedDoesNotPushItsSiblingOutOfTheTurn) {
  EXPECT_TRUE(rc::check([] {
    constexpr u32 kTurn = 2 * kMs;
    share_clock clock = {};
    share_join(&clock, AnyWeight(), 0);
    const u64 weight = AnyWeight();
    const u64 sibling = share_join(&clock, weight, 0);
    share_join(&clock, weight,
               share_beside_sibling(Any(-8 * kMs, s64{0}), kTurn));
    RC_ASSERT(share_lead(&clock, sibling, weight) <= RULE_LEAD(kTurn));
  }));
  EXPECT_EQ(share_beside_sibling(3 * kMs, 2 * kMs), 3 * kMs);
}

TEST(Share, BriefRunBesideAnOwedThreadLeavesNoDebt) {
  const u64 w = SHARE_NORMAL;
  share_clock clock = {};
  share_join(&clock, w, 0);
  const u64 brief = share_run(&clock, share_join(&clock, w, 0), w, 3000);
  share_join(&clock, w, -8 * kMs);
  const s64 lead = share_lead(&clock, brief, w);
  EXPECT_GT(lead, 3 * kMs);
  EXPECT_EQ(share_own_lead(lead, 0, 3000), 3000 + RULE_SWITCH_NS);
  EXPECT_EQ(share_own_lead(lead, 0, 5 * kMs), lead);
  EXPECT_EQ(share_own_lead(lead, 5 * kMs, 0), lead);
}

TEST(Share, SleepPaysALeadOffAndEarnsNothing) {
  const u64 w = SHARE_NORMAL;
  EXPECT_NEAR(share_after_sleep(kMs, kMs, w, 3 * w), 750'000, 5);
  EXPECT_EQ(share_after_sleep(kMs, 5 * kMs, w, 3 * w), 0);
  EXPECT_EQ(share_after_sleep(kMs, u64{1} << 60, w, 3 * w), 0);
  EXPECT_EQ(share_after_sleep(-kMs, 5 * kMs, w, 3 * w), -kMs);
}

TEST(Share, BusyMembersSplitTheirCgroupsWeight) {
  EXPECT_TRUE(rc::check([] {
    const u64 a = AnyWeight(), b = AnyWeight(), shares = AnyWeight();
    const u64 both = share_in_parent(a, RULE_ONE, a + b, shares) +
                     share_in_parent(b, RULE_ONE, a + b, shares);
    RC_ASSERT(both <= shares + 2 * SHARE_LEAST);
    RC_ASSERT(both + shares / 100'000 + 2 >= shares);
  }));
  // One that is mostly asleep has all of it when it is alone.
  EXPECT_EQ(share_in_parent(SHARE_NORMAL, RULE_ONE / 8, SHARE_NORMAL / 8, 5000),
            5000U);
}

TEST(Share, OnlyAnIoThreadPrefersASiblingToAMuchHeavierStranger) {
  EXPECT_TRUE(rc::check([] {
    const u64 weight = Any<u64>(1, u64{100} * SHARE_NORMAL);
    const auto prefers_sibling = [&](u64 stranger, bool vcpu) {
      return share_crowding(weight, 1, weight, vcpu, false) <
             share_crowding(stranger, 0, weight, vcpu, false);
    };
    RC_ASSERT(prefers_sibling(10 * weight, false));
    RC_ASSERT(!prefers_sibling(2 * weight, false));
    RC_ASSERT(!prefers_sibling(10'000 * weight, true));
  }));
}

TEST(Share, AnyStackOfSiblingsIsBetterThanIntruding) {
  EXPECT_TRUE(rc::check([] {
    const u64 weight = Any<u64>(1, u64{100} * SHARE_NORMAL);
    const u32 kin = Any<u32>(0, 255);
    for (const bool vcpu : {false, true})
      RC_ASSERT(share_crowding(kin * weight, kin, weight, vcpu, false) <
                share_crowding(0, 0, weight, vcpu, true));
  }));
}

TEST(Share, AWakerWithNoLeadPreemptsOnlyItsKinThatHasHadATurn) {
  const u32 turn = 2 * kMs;
  const auto preempts = [&](auto change) {
    rule_task waker = {}, running = {};
    waker.vm = running.vm = 7;
    running.awake = turn;
    change(waker, running);
    return share_preempts_kin(&waker, &running, turn);
  };
  EXPECT_TRUE(preempts([](auto&, auto&) {}));
  EXPECT_TRUE(preempts([](auto& a, auto& b) { a.vm = b.vm = 0; }));
  EXPECT_FALSE(preempts([](auto& waker, auto&) { waker.vm = 0; }));
  EXPECT_FALSE(preempts([](auto& waker, auto&) { waker.lead = 1; }));
  EXPECT_TRUE(preempts([](auto& waker, auto&) { waker.held = true; }));
  EXPECT_FALSE(preempts([](auto&, auto& running) { --running.awake; }));
}

TEST(Share, BucketRefillsAtItsLimit) {
  EXPECT_TRUE(rc::check([] {
    // The kernel allows periods of up to a second, and any number of CPUs.
    const u64 period = Any<u64>(kMs, 1000 * kMs);
    const u64 quota = Any<u64>(kMs, period * 512),
              ns = Any<u64>(1000, 4000 * kMs);
    const double exact = static_cast<double>(ns) * static_cast<double>(period) /
                         static_cast<double>(quota);
    const auto found = static_cast<double>(share_refill_ns(ns, quota, period));
    RC_ASSERT(std::abs(found - exact) <= exact / 1000 + 16);
  }));
}

TEST(Share, OnlyAPeriodOverTheLimitCostsTheSavings) {
  const u64 period = 100 * kMs;
  EXPECT_EQ(share_close_period(0, 30 * kMs, period, 0), 75 * kMs);
  EXPECT_EQ(share_close_period(30 * kMs, 30 * kMs, period, 0), 30 * kMs);
  EXPECT_EQ(share_close_period(0, 30 * kMs, period, 50 * kMs), 30 * kMs);
  EXPECT_EQ(share_close_period(0, 120 * kMs, period, 0), 120 * kMs);
}

}  // namespace
}  // namespace pvslice
