// SPDX-License-Identifier: GPL-2.0-or-later
// The kernel's rule for which VM runs. It is a pure function, so its own header
// is compiled here.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "unit/kernel_arithmetic.h"

namespace pvslice {
namespace {

constexpr u32 kTurn = 2'000'000;
constexpr s64 kMaxOwed = 6'000'000;
constexpr u32 kFull = RULE_FULL_USE;

bool AnyBool() { return *rc::gen::arbitrary<bool>(); }

// A busy thread of a VM that has had just its share.
rule_task Busy(u32 vm, u32 width) {
  rule_task task = {};
  task.vm = vm;
  task.use = width * kFull;
  task.width = width;
  task.wants = RULE_ONE;
  task.awake = kTurn;
  return task;
}

rule_task WithUse(rule_task task, u32 use) {
  task.use = use;
  return task;
}

rule_task AnyVm(u32 vm) {
  rule_task task = Busy(vm, Any<u32>(1, 9));
  task.use = Any<u32>(0, 2 * task.use);
  task.ahead = AnyBool();
  return task;
}

// Gives a thread anything that differs from CPU to CPU, short of refusing it.
rule_task OnAnyCpu(rule_task task) {
  task.lead = Any<s64>(-s64{kTurn}, RULE_LEAD(kTurn));
  task.wants = Any<u32>(0, RULE_ONE + 1);
  task.running = AnyBool();
  return task;
}

// Tasks of the host and of three VMs, in any state.
std::vector<rule_task> AnyLine() {
  std::array<rule_task, 4> owners = {Busy(0, 1), AnyVm(1), AnyVm(2), AnyVm(3)};
  std::vector<rule_task> line(Any<size_t>(1, RULE_MAX_TASKS + 1));
  for (rule_task& task : line) {
    task = OnAnyCpu(owners[Any<size_t>(0, owners.size())]);
    if (task.vm == 0) task.use = task.wants * RULE_MEMORY;
    task.lead += Any<s64>(0, kTurn);
    task.admitted = AnyBool();
    task.barred = Any(0, 4) == 0;
  }
  return line;
}

int Choose(const std::vector<rule_task>& line) {
  return rule_choose(line.data(), static_cast<int>(line.size()), kTurn,
                     kMaxOwed);
}

bool Lends(const std::vector<rule_task>& line, u32 share = RULE_ONE / 2) {
  return rule_lends(line.data(), static_cast<int>(line.size()), 0, share,
                    kTurn);
}

TEST(Rule, OnlyAnAdmittedTaskPassesTheFairChoice) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<rule_task> line = AnyLine();
    const int chosen = Choose(line);
    RC_PRE(chosen != 0);
    const rule_task& task = line.at(chosen);
    RC_ASSERT(!task.barred);
    RC_ASSERT(task.admitted || task.lead <= s64{kTurn} / 2);
  }));
}

TEST(Rule, HostTasksNeverPassEachOther) {
  EXPECT_TRUE(rc::check([] {
    std::vector<rule_task> line = AnyLine();
    line[0] = OnAnyCpu(Busy(0, 1));
    const int chosen = Choose(line);
    RC_ASSERT(chosen == 0 || line.at(chosen).vm != 0U);
  }));
}

rule_task BusyOnAnyCpu(const rule_task& vm) {
  rule_task task = OnAnyCpu(vm);
  task.wants = Any<u32>(RULE_ONE / 2, RULE_ONE + 1);
  return task;
}

TEST(Rule, EveryCpuChoosesTheSameBusyVm) {
  EXPECT_TRUE(rc::check([] {
    std::vector<rule_task> one(Any<size_t>(2, 9));
    for (size_t i = 0; i < one.size(); ++i) one[i] = AnyVm(i + 1);
    // Ties are broken alike too.
    if (AnyBool()) one[1] = WithUse(Busy(2, one[0].width), one[0].use);
    std::vector<rule_task> other = one;
    std::rotate(other.begin(),
                other.begin() + Any<int>(0, static_cast<int>(one.size())),
                other.end());
    std::ranges::transform(one, one.begin(), BusyOnAnyCpu);
    std::ranges::transform(other, other.begin(), BusyOnAnyCpu);
    RC_ASSERT(one.at(Choose(one)).vm == other.at(Choose(other)).vm);
  }));
}

TEST(Rule, UseIsComparedForEachVcpu) {
  const rule_task wide = WithUse(Busy(1, 8), 4 * kFull);
  EXPECT_EQ(Choose({Busy(2, 1), wide}), 1);
  EXPECT_EQ(Choose({wide, WithUse(Busy(2, 1), kFull / 4)}), 1);
}

TEST(Rule, VmThatIsAheadGoesLastHoweverLittleItHasUsed) {
  rule_task light = WithUse(Busy(1, 4), 0);
  EXPECT_EQ(Choose({light, Busy(2, 4)}), 0);
  light.ahead = true;
  EXPECT_EQ(Choose({light, Busy(2, 4)}), 1);
}

TEST(Rule, TaskThatIsOwedTooMuchIsPassedOnlyByALightOne) {
  rule_task owed = Busy(1, 1);
  rule_task passer = WithUse(Busy(2, 4), kFull);
  owed.lead = 1 - kMaxOwed;
  EXPECT_EQ(Choose({owed, passer}), 1);
  owed.lead = -kMaxOwed;
  EXPECT_EQ(Choose({owed, passer}), 0);
  passer.wants = 10;
  EXPECT_EQ(Choose({owed, passer}), 1);
}

TEST(Rule, VmNearItsLimitNeitherPassesNorIsPassedByABusyOne) {
  rule_task limited = Busy(1, 4);
  rule_task other = WithUse(Busy(2, 4), kFull);
  limited.near_limit = true;
  EXPECT_EQ(Choose({limited, other}), 0);
  EXPECT_EQ(Choose({Busy(2, 4), WithUse(limited, 0)}), 0);
  other.wants = 10;
  EXPECT_EQ(Choose({limited, other}), 1);
}

TEST(Rule, HeldTaskRunsOnlyIfNoOtherCan) {
  rule_task held = WithUse(Busy(1, 4), 0);
  held.near_limit = held.held = true;
  rule_task far_ahead = Busy(2, 4);
  far_ahead.lead = 10 * s64{kTurn};
  EXPECT_EQ(Choose({held, far_ahead}), 1);
  EXPECT_EQ(Choose({held, far_ahead, Busy(3, 4)}), 2);
  far_ahead.held = true;
  EXPECT_EQ(Choose({held, far_ahead}), 0);
}

rule_task Woken(rule_task task, u64 awake = 0) {
  task.awake = awake;
  return task;
}

TEST(Rule, ServersOfLikeUseKeepTheFairClassesOrder) {
  EXPECT_TRUE(rc::check([] {
    std::vector<rule_task> line(Any<size_t>(2, 9));
    for (size_t i = 0; i < line.size(); ++i) {
      line[i] = Woken(OnAnyCpu(AnyVm(i + 1)), Any<u64>(0, kTurn / 4));
      line[i].use = line[i].width * Any<u32>(kFull / 2, kFull + 1);
    }
    RC_ASSERT(Choose(line) == 0);
  }));
}

TEST(Rule, WokenTaskIsPassedOnceItRunsLongOrByAFarIdlerVm) {
  const rule_task server = Woken(Busy(1, 2));
  const rule_task first = Woken(WithUse(Busy(2, 8), 4 * kFull));
  EXPECT_EQ(Choose({server, first}), 0);
  EXPECT_EQ(Choose({server, WithUse(first, 4 * kFull - 1)}), 1);
  EXPECT_EQ(Choose({Woken(server, kTurn / 4), first}), 1);
  // A busy VM keeps its turn.
  EXPECT_EQ(Choose({server, Woken(first, kTurn)}), 1);
}

TEST(Rule, DeferredTasksAreConsideredAgainSoonAndAtCommonMoments) {
  EXPECT_TRUE(rc::check([] {
    const u32 left = Any<u32>(1, kTurn + 1);
    const u32 wait = rule_deferred_ns(left, kTurn);
    RC_ASSERT(wait > 0U && wait <= std::min(left, kTurn / 4));
    RC_ASSERT((left - wait) % (kTurn / 4) == 0U);
  }));
}

TEST(Rule, LightThreadPassesItsSiblingButABusyOneWaitsForTheNextTurn) {
  rule_task running = WithUse(Busy(1, 2), kFull);
  rule_task sibling = running;
  running.running = true;
  sibling.lead = -1;
  EXPECT_EQ(Choose({Busy(2, 2), running, sibling}), 1);
  running.running = false;
  EXPECT_EQ(Choose({Busy(2, 2), running, sibling}), 2);
  running.running = true;
  sibling.wants = RULE_ONE / 4;
  EXPECT_EQ(Choose({Busy(2, 2), running, sibling}), 2);
}

TEST(Rule, LightThreadPassesTheBusyOneOfAMostlyIdleVm) {
  const rule_task busy = WithUse(Busy(1, 8), kFull);
  rule_task light = WithUse(Busy(2, 4), kFull);
  light.wants = RULE_ONE / 2;
  EXPECT_EQ(Choose({busy, light}), 0);
  light.wants = RULE_ONE / 4;
  EXPECT_EQ(Choose({busy, light}), 1);
  EXPECT_EQ(Choose({light, busy}), 0);
  light.ahead = true;
  EXPECT_EQ(Choose({busy, light}), 0);
}

TEST(Rule, VoteSaysWhetherTheNextTurnWillAdmit) {
  EXPECT_TRUE(rc::check([] {
    rule_task task = OnAnyCpu(Busy(1, 1));
    task.lead += Any<s64>(0, 2 * s64{kTurn});
    const u32 equals = 1U << Any(0, 5);
    const u32 left = Any<u32>(0, kTurn / 16) * 16;
    const bool runs = AnyBool();
    const bool vote =
        rule_ends_ahead(&task, runs, RULE_ONE / equals, left, kTurn);
    task.lead += (runs ? s64{left} : 0) - s64{left / equals};
    RC_ASSERT(vote == !rule_admits(&task, kTurn));
  }));
}

TEST(Rule, BusyVmLendsNothingHoweverSeldomItsTurnComes) {
  EXPECT_TRUE(rc::check([] {
    const u32 width = Any<u32>(1, 65);
    const u32 every = Any<u32>(2, 200);
    u32 use = 0;
    for (int round = 0; round < 100; ++round)
      use = rule_fade(use, static_cast<s32>(width * every * RULE_ONE), every);
    const rule_task neighbour = WithUse(Busy(2, Any<u32>(1, 65)), 99 * kFull);
    RC_ASSERT(
        !Lends({WithUse(Busy(1, width), use), neighbour}, RULE_ONE / every));
  }));
}

TEST(Rule, IdleVcpusLendOnlyAgainstAVmThatHasUsedMore) {
  const rule_task server = WithUse(Busy(1, 4), kFull);
  rule_task kworker = WithUse(Busy(0, 1), 0);
  kworker.wants = 10;
  EXPECT_TRUE(Lends({server, Busy(2, 4)}));
  EXPECT_TRUE(Lends({server, Busy(2, 4), kworker}));
  EXPECT_FALSE(Lends({server, Busy(2, 1)}));
  EXPECT_FALSE(Lends({server, WithUse(Busy(2, 4), kFull)}));
  EXPECT_FALSE(Lends({server, Busy(2, 4), Busy(3, 1)}));
  EXPECT_FALSE(Lends({server, Busy(2, 4), Busy(0, 1)}));
}

TEST(Rule, NothingIsLentToAThreadThatNeverSleeps) {
  rule_task thread = WithUse(Busy(1, 4), kFull);
  thread.awake = 3 * u64{kTurn};
  EXPECT_TRUE(Lends({thread, Busy(2, 4)}));
  thread.awake = 4 * u64{kTurn};
  EXPECT_FALSE(Lends({thread, Busy(2, 4)}));
}

TEST(Rule, PollingKeepsOnlyBusyStrangersWaiting) {
  const auto polls = [](const std::vector<rule_task>& line) {
    return rule_may_poll(line.data(), static_cast<int>(line.size()), 0, kTurn);
  };
  const rule_task server = WithUse(Busy(1, 4), kFull);
  rule_task woken = Busy(3, 1);
  woken.awake = 0;
  rule_task ahead = server;
  ahead.lead = kTurn;
  EXPECT_TRUE(polls({server, Busy(2, 4), Busy(0, 1)}));
  EXPECT_FALSE(polls({server, Busy(2, 4), server}));
  EXPECT_FALSE(polls({server, Busy(2, 4), woken}));
  EXPECT_FALSE(polls({server, WithUse(Busy(2, 4), 0)}));
  EXPECT_FALSE(polls({ahead, Busy(2, 4)}));
}

TEST(Rule, UseSettlesAtWhatIsSpentInEachTurn) {
  u32 use = 0;
  for (int turn = 0; turn < 200; ++turn) use = rule_fade(use, 3 * RULE_ONE, 1);
  EXPECT_NEAR(use, 3 * kFull, RULE_MEMORY);
}

TEST(Rule, SleepingFadesUseAsFastAsBeingAskedInEveryTurn) {
  EXPECT_TRUE(rc::check([] {
    const u32 use = Any<u32>(0, 1024 * kFull);
    const u32 turns = Any<u32>(1, 100);
    u32 stepwise = use;
    for (u32 i = 0; i < turns; ++i) stepwise = rule_fade(stepwise, 0, 1);
    RC_ASSERT(std::abs(s64{rule_fade(use, 0, turns)} - s64{stepwise}) <=
              s64{use / 100 + 2 * RULE_MEMORY});
  }));
}

TEST(Rule, UseNeverOverflowsOrGoesNegative) {
  EXPECT_EQ(rule_fade(RULE_MAX_USE, INT32_MAX, 1), u32{RULE_MAX_USE});
  EXPECT_EQ(rule_fade(5, INT32_MIN, 1), 0U);
  EXPECT_EQ(rule_fade(RULE_MAX_USE, 0, UINT32_MAX), 0U);
}

TEST(Rule, WakeUpsThatKeepThePaceNeverReachTheLimit) {
  EXPECT_TRUE(rc::check([] {
    const s64 period = Any<s64>(1, 1001) * 1'000'000;
    const s64 quota = Any<s64>(1'000'000, period + 1);
    const s64 burst = Any<s64>(quota / 200, quota / 20);
    // It has been idle for long, and then runs whenever it may.
    const s64 start = 100 * period;
    s64 until = 0;
    s64 used = 0;
    for (s64 now = start; now < start + period; now = std::max(now, until)) {
      now += burst;
      used += burst;
      until = rule_pace(until, now, burst, RULE_PACE(quota), period);
    }
    RC_ASSERT(used < quota);
    RC_ASSERT(used >= quota / 2);
  }));
}

TEST(Rule, OnlyTheStartOfARunCountsAsAWakeUpHoweverItIsCounted) {
  EXPECT_TRUE(rc::check([] {
    u64 awake = 0;
    u64 brief = 0;
    for (int pieces = Any(1, 10); pieces > 0; --pieces) {
      const u64 ns = Any<u64>(0, kTurn / 8);
      awake += ns;
      brief += rule_brief_part(ns, awake, kTurn);
    }
    RC_ASSERT(brief == std::min(awake, u64{kTurn / 4}));
  }));
}

TEST(Rule, LongOverloadIsForgottenWithinAPeriod) {
  constexpr s64 kPeriod = 100'000'000;
  s64 until = 0;
  for (int i = 0; i < 100; ++i)
    until = rule_pace(until, 5 * kPeriod, kPeriod, kPeriod / 10, kPeriod);
  EXPECT_EQ(until, 6 * kPeriod);
}

}  // namespace
}  // namespace pvslice
