// SPDX-License-Identifier: GPL-2.0-or-later
// Our sched_ext scheduler keeps the fair class's promises to the host's own
// processes. The lab's clock counts instructions, so the machine's own load
// moves no figure.
#include <sched.h>
#include <semaphore.h>

#include <atomic>
#include <list>
#include <thread>

#include "base/affinity.h"
#include "base/interrupt.h"
#include "host/cpu_controller.h"
#include "host/task.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/testing.h"
#include "vm/cgroup.h"

namespace pvslice {
namespace {

// Processes in a cgroup of their own. Its parents are made as they are needed.
struct Tenant {
  std::string cgroup;
  std::vector<int> cpus;
  int processes = 1;
  int nice = 0;
  int policy = SCHED_OTHER;
};

struct Tenancy {
  const char* name;
  std::vector<Tenant> tenants;
  std::vector<std::pair<std::string, std::string>> files;  // Of those cgroups.
  // What each tenant is due, in CPUs, where a cgroup's weight counts once.
  std::vector<double> due;
  // The same where it counts for each busy CPU, if that differs.
  std::vector<double> due_from_7_3;
};

// The lab's host ends with the test, so the cgroups stay.
Path MakeCgroup(const Path& relative) {
  Path path = "/sys/fs/cgroup";
  for (const Path& part : relative) {
    EXPECT_EQ(WriteFile(path / "cgroup.subtree_control", "+cpu +cpuset"),
              absl::OkStatus());
    path /= part;
    EXPECT_EQ(MakeDirectories(path), absl::OkStatus());
  }
  return path;
}

// What each tenant uses, in CPUs.
std::vector<double> CpusUsed(const Tenancy& tenancy, absl::Duration time) {
  std::vector<std::list<Spinner>> spinners(tenancy.tenants.size());
  for (const Tenant& tenant : tenancy.tenants)
    MakeCgroup(Path(tenancy.name) / tenant.cgroup);
  for (const auto& [file, value] : tenancy.files)
    EXPECT_EQ(WriteFile(MakeCgroup(tenancy.name) / file, value),
              absl::OkStatus());
  for (size_t i = 0; i < spinners.size(); ++i) {
    const Tenant& tenant = tenancy.tenants[i];
    const Path cgroup = MakeCgroup(Path(tenancy.name) / tenant.cgroup);
    for (int n = 0; n < tenant.processes; ++n)
      spinners[i].emplace_back(
          Spinner::Spec{cgroup, tenant.cpus, tenant.nice, tenant.policy});
  }
  std::vector<double> cpus(spinners.size());
  for (const auto& [pause, sign] :
       {std::pair(absl::Milliseconds(500), -1), {time, 1}}) {
    EXPECT_EQ(Sleep(pause), absl::OkStatus());
    for (size_t i = 0; i < spinners.size(); ++i) {
      for (const Spinner& spinner : spinners[i])
        cpus[i] += sign * absl::FDivDuration(spinner.used(), time);
    }
  }
  return cpus;
}

const std::vector<int> kThree = {0, 1, 2};

std::vector<Tenancy> Tenancies() {
  return {
      {"weights",
       {{"a", {0}}, {"b", {0}}},
       {{"a/cpu.weight", "300"}},
       {0.75, 0.25}},
      {"nested",
       {{"x/a", {0}}, {"x/b", {0}}, {"y/deep/er", {0}}},
       {{"x/cpu.weight", "200"},
        {"x/a/cpu.weight", "400"},
        {"y/deep/cpu.weight", "10000"}},
       {0.533, 0.133, 0.333},
       {0.64, 0.16, 0.2}},
      {"widths",
       {{"wide", kThree, 9}, {"narrow", kThree, 3}},
       {{"cpuset.cpus", "0-2"}},
       {1.5, 1.5}},
      {"cpusets",
       {{"many", {0}, 4}, {"one", {0}}},
       {{"many/cpuset.cpus", "0"}},
       {0.5, 0.5}},
      {"nice",
       {{"a", {0}, 1, 5}, {"a", {0}}, {"a", {0}, 1, 0, SCHED_IDLE}},
       {},
       {0.246, 0.752, 0.002}},
      {"idle",
       {{"idle", {0, 1}, 2}, {"normal", {0}}},
       {{"idle/cpu.idle", "1"}},
       {1, 1}},
      {"overlap",
       {{"wide", kThree, 3}, {"pinned", {0}}, {"pinned", {1}}, {"pinned", {2}}},
       {},
       {1.5, 0.5, 0.5, 0.5}},
      {"limits",
       {{"x/a", kThree, 3}, {"x/b", kThree, 3}},
       {{"x/cpu.max", "120000 100000"}, {"x/a/cpu.max", "4000 20000"}},
       {0.2, 1}},
      // The narrow one could not make up for the other's bursts on its CPUs.
      {"bursts",
       {{"wide", kThree, 3}, {"narrow", kThree, 2}},
       {{"wide/cpu.max", "16000 20000"}, {"wide/cpu.weight", "1000"}},
       {0.8, 2}}};
}

// The fair class is no yardstick on Linux 7.3, where it rounds a cgroup's
// number of busy threads down, by chance.
void ExpectDueShares(bool from_7_3) {
  const absl::Duration time = absl::Seconds(1);
  ASSERT_TRUE(SetAffinity(0, {3}));
  ASSERT_OK_AND_ASSIGN(const Process scheduler, StartScheduler());
  for (const Tenancy& tenancy : Tenancies()) {
    // Two points of the CPUs that they share.
    const double near =
        0.02 * static_cast<double>(tenancy.tenants[0].cpus.size());
    EXPECT_THAT(CpusUsed(tenancy, time),
                testing::Pointwise(testing::DoubleNear(near),
                                   from_7_3 && !tenancy.due_from_7_3.empty()
                                       ? tenancy.due_from_7_3
                                       : tenancy.due))
        << tenancy.name;
  }

  // No number of moves balances four threads on three CPUs.
  EXPECT_THAT(
      CpusUsed({"uneven",
                {{"a", kThree}, {"b", kThree}, {"c", kThree}, {"d", kThree}}},
               3 * time),
      testing::Each(testing::DoubleNear(0.75, 0.1)));
  EXPECT_THAT(
      CpusUsed({"limit", {{"a", kThree, 3}}, {{"a/cpu.max", "50000 100000"}}},
               time),
      testing::ElementsAre(testing::DoubleNear(0.5, 0.01)));
  // The last one takes a CPU for good, while the others wait there and
  // elsewhere.
  EXPECT_THAT(CpusUsed({"realtime",
                        {{"a", {0, 1}},
                         {"b", {0, 1}},
                         {"c", {0, 1}},
                         {"d", {0, 1}},
                         {"e", {0}, 1, 0, SCHED_FIFO}}},
                       time),
              testing::Pointwise(testing::DoubleNear(0.06),
                                 {0.25, 0.25, 0.25, 0.25, 1.0}));
  EXPECT_TRUE(SchedulerIsLoaded());
}

TEST(SchedulerShares, HoldOnLinux73) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--speed", "2.4");
  ExpectDueShares(true);
}

TEST(SchedulerShares, HoldOnLinux617) {
  MOVE_TO_LAB("--linux", "debian-6.17", "--speed", "2.4");
  ExpectDueShares(false);
}

// Here the kernel's functions have other names.
TEST(SchedulerShares, HoldOnOurOlderKernel) {
  MOVE_TO_LAB("--linux", "6.12", "--speed", "2.4");
  ExpectDueShares(false);
}

// It has waited for its first run, which must not count against it.
TEST(SchedulerWakeUps, NewThreadOfTheHostRunsAsItWakes) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "1", "--speed", "2.4");
  ASSERT_OK_AND_ASSIGN(const Process scheduler, StartScheduler());
  const Spinner one({MakeCgroup("one"), {0}}), two({MakeCgroup("two"), {0}});
  usleep(200'000);
  std::vector<absl::Duration> lateness;
  for (int i = 0; i < 40; ++i) {
    std::thread([&] {
      usleep(1000);
      const absl::Duration due = MonotonicNow() + absl::Milliseconds(1);
      usleep(1000);
      lateness.push_back(MonotonicNow() - due);
    }).join();
  }
  // Now and then a thread of the kernel, which has used even less, comes first.
  EXPECT_THAT(lateness, testing::Contains(testing::Gt(absl::Microseconds(200)))
                            .Times(testing::Lt(8)));
}

// Both begin busy, so neither comes first by having the lower demand.
TEST(SchedulerWakeUps, WokenThreadPreemptsOneThatSpinsForIt) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "1", "--speed", "2.4");
  ASSERT_OK_AND_ASSIGN(const Process scheduler, StartScheduler());
  constexpr int kCalls = 1000;
  const absl::Duration start = MonotonicNow() + absl::Milliseconds(200);
  const auto compute = [&] {
    while (MonotonicNow() < start) continue;
  };
  sem_t call;
  ASSERT_EQ(sem_init(&call, 0, 0), 0);
  std::atomic<int> answered = 0;
  std::thread helper([&] {
    compute();
    while (answered < kCalls) answered += sem_wait(&call) == 0 ? 1 : 0;
  });
  compute();
  int spun = 0;
  for (int i = 0; i < kCalls; ++i) {
    EXPECT_EQ(sem_post(&call), 0);
    spun += answered == i ? 1 : 0;
    while (answered == i) continue;
  }
  helper.join();
  EXPECT_LT(spun, kCalls / 10);
}

// The longest time for which a process does not run, over a second.
absl::Duration LongestPause(const Spinner& spinner) {
  absl::Duration longest, used, moved_at = MonotonicNow();
  for (const absl::Duration end = moved_at + absl::Seconds(1);
       MonotonicNow() < end; usleep(2000)) {
    if (const absl::Duration now = spinner.used();
        std::exchange(used, now) != now)
      moved_at = MonotonicNow();
    longest = std::max(longest, MonotonicNow() - moved_at);
  }
  return longest;
}

TEST(SchedulerLimits, SlowEvenlyAndStarveNobody) {
  MOVE_TO_LAB("--linux", "debian-7.3", "--cpus", "2");
  ASSERT_TRUE(SetAffinity(0, {1}));
  const Path limited = MakeCgroup("limited");
  ASSERT_OK(WriteFile(limited / "cpu.max", "25000 100000"));
  const Spinner spinner({limited, {0}});
  EXPECT_GT(LongestPause(spinner), absl::Milliseconds(60));
  ASSERT_OK_AND_ASSIGN(const Process scheduler, StartScheduler());
  const host::SystemFiles files = host::SystemFiles::Open("/").value();
  const auto throttling = [&] {
    return host::ReadThrottling(files, limited.relative_path()).value();
  };
  const auto runs = [&] {
    return host::ReadTaskTimes(files, absl::StrCat("proc/", spinner.pid()))
        ->turns;
  };
  const uint64_t runs_before = runs();
  const absl::Duration start = MonotonicNow();
  const host::Throttling before = throttling();
  EXPECT_LT(LongestPause(spinner), absl::Milliseconds(20));
  const host::Throttling after = throttling();
  // A quarter of a second holds about 180 whole turns.
  EXPECT_GT(runs() - runs_before, 300U);
  EXPECT_GE(after.throttled_periods - before.throttled_periods, 8U);
  // It is held back for three quarters of the time, which is over a second.
  EXPECT_THAT(absl::Nanoseconds(after.throttled_ns - before.throttled_ns),
              testing::AllOf(testing::Gt(absl::Milliseconds(500)),
                             testing::Lt(0.85 * (MonotonicNow() - start))));

  // Their turns would be minutes apart, and the kernel ejects a scheduler after
  // 30 s.
  ASSERT_OK(WriteFile(limited / "cpu.max", "1000 1000000"));
  const Path heavy = MakeCgroup("heavy"), light = MakeCgroup("light");
  ASSERT_OK(WriteFile(heavy / "cpu.weight", "10000"));
  ASSERT_OK(WriteFile(light / "cpu.idle", "1"));
  std::list<Spinner> crowd;
  for (int i = 0; i < 20; ++i)
    crowd.emplace_back(Spinner::Spec{i % 2 == 0 ? light : limited, {0}});
  const Spinner hog({heavy, {0}});
  ASSERT_OK(Sleep(absl::Seconds(50)));
  EXPECT_TRUE(SchedulerIsLoaded());
  EXPECT_GT(hog.used(), absl::Seconds(49));
  ASSERT_OK(WriteFile(limited / "cpu.max", "max"));  // So that they can exit.
}

}  // namespace
}  // namespace pvslice
