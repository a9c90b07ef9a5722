// SPDX-License-Identifier: GPL-2.0-or-later
// The user library and the guest kernel's pass-through, from inside a guest
// whose vCPUs share one host CPU. glibc's rseq area must be off, except for
// Fallback.*.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "pvslice/locks.h"

namespace pvslice {
namespace {

constexpr int kHostGrant = 2;
constexpr int kSignature = 0x53053053;
constexpr int kDefaultOn = 2;
constexpr int kControlOffset = 28;
constexpr unsigned kOldAreaSize = 32;

int PinnedThreads() {
  int count = -1;
  std::ifstream("/sys/kernel/pvslice/user_threads") >> count;
  return count;
}

void RunOnCpu(int cpu) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof(one), &one);
}

// The child's exit status, or -1 if it was killed.
int InChild(const std::function<int()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Follows the rseq protocol by hand, as a program that knows nothing of us
// does, while a thread keeps the other vCPU busy. Counts the host's grants.
int HostGrants(volatile pvslice_control* control, int enough) {
  std::atomic<bool> over = false;
  std::thread rival([&] {
    RunOnCpu(0);
    while (!over) asm volatile(".rept 64; nop; .endr");
  });
  RunOnCpu(1);
  int grants = 0;
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  while (grants < enough && std::chrono::steady_clock::now() < deadline) {
    control->request = 1;
    asm volatile(".rept 1000; nop; .endr");
    control->request = 0;
    if (const int granted = control->granted; granted != 0) {
      pvslice_yield();
      grants += granted == kHostGrant && control->granted == 0 ? 1 : 0;
    }
  }
  over = true;
  rival.join();
  return grants;
}

// Registers the page, with extensions on.
pvslice_control* Register(char* page) {
  if (syscall(SYS_rseq, page, 64, kDefaultOn, kSignature) != 0) _exit(100);
  return reinterpret_cast<pvslice_control*>(page + kControlOffset);
}

pvslice_control* RegisterPage(int sharing = MAP_PRIVATE) {
  return Register(static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
                                          sharing | MAP_ANONYMOUS, -1, 0)));
}

TEST(PassThrough, UnchangedProgramIsGrantedAndYields) {
  EXPECT_EQ(InChild([] { return HostGrants(RegisterPage(), 10); }), 10);
}

TEST(PassThrough, ForkGivesEachProcessItsOwnWord) {
  EXPECT_EQ(InChild([] {
              pvslice_control* control = RegisterPage();
              const int child = InChild([&] {
                return PinnedThreads() == 2 ? HostGrants(control, 5) : 50;
              });
              return child + HostGrants(control, 5);
            }),
            10);
}

uint64_t FrameOf(const void* address) {
  constexpr uint64_t kFrameBits = (uint64_t{1} << 55) - 1;
  uint64_t entry = 0;
  const int pagemap = open("/proc/self/pagemap", O_RDONLY);
  const auto page = reinterpret_cast<intptr_t>(address) / 4096;
  if (pread(pagemap, &entry, sizeof(entry), page * 8) < 0) _exit(101);
  close(pagemap);
  return entry & kFrameBits;
}

// Two pages low in memory, with free ones above: compaction will want them.
std::array<char*, 2> LowPages(int skipped) {
  constexpr size_t kPage = 4096;
  constexpr size_t kPages = 8192;
  char* all = static_cast<char*>(
      mmap(nullptr, kPages * kPage, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
  std::map<uint64_t, char*> by_frame;
  for (size_t i = 0; i < kPages; ++i)
    by_frame[FrameOf(all + i * kPage)] = all + i * kPage;
  auto page = std::next(by_frame.begin(), skipped);
  const std::array<char*, 2> low = {page++->second, page++->second};
  // Compaction fills holes, and leaves wholly free blocks alone.
  for (; page != by_frame.end(); ++page) {
    if (page->first % 2 == 0) madvise(page->second, kPage, MADV_DONTNEED);
  }
  return low;
}

TEST(PassThrough, WordStaysPutWhenMemoryIsCompacted) {
  constexpr int kNothingMoved = 50;
  constexpr int kOursMoved = 51;
  // Compaction passes over a block that also holds pages of the kernel's.
  int result = kNothingMoved;
  for (int skipped = 0; skipped < 4096 && result == kNothingMoved;
       skipped += 512) {
    result = InChild([&] {
      const auto [ours, other] = LowPages(skipped);
      pvslice_control* control = Register(ours);
      const uint64_t our_frame = FrameOf(ours);
      const uint64_t other_frame = FrameOf(other);
      std::ofstream("/proc/sys/vm/compact_memory") << 1 << std::flush;
      if (FrameOf(other) == other_frame) return kNothingMoved;
      if (FrameOf(ours) != our_frame) return kOursMoved;
      return HostGrants(control, 5);
    });
  }
  EXPECT_EQ(result, 5);
}

TEST(PassThrough, PageIsReleasedByExitExecAndDisabling) {
  std::thread([] {
    EXPECT_EQ(pvslice_thread_init(), 0);
    EXPECT_EQ(PinnedThreads(), 1);
    EXPECT_EQ(prctl(79, 2, 0, 0, 0), 0);
    EXPECT_EQ(PinnedThreads(), 0);
    EXPECT_EQ(prctl(79, 2, 1, 0, 0), 0);
    EXPECT_EQ(PinnedThreads(), 1);
  }).join();
  EXPECT_EQ(PinnedThreads(), 0);

  EXPECT_EQ(
      InChild([] { return RegisterPage() != nullptr ? PinnedThreads() : 0; }),
      1);
  EXPECT_EQ(InChild([] {
              RegisterPage();
              return execl("/bin/sh", "sh", "-c",
                           "exit $(cat /sys/kernel/pvslice/user_threads)",
                           nullptr);
            }),
            0);
}

TEST(PassThrough, UnmappingTheWordHarmsOnlyTheProcess) {
  EXPECT_EQ(InChild([] {
              pvslice_control* control = RegisterPage();
              control->request = 1;
              munmap(reinterpret_cast<char*>(control) - kControlOffset, 4096);
              // The kernel kills a thread whose area it cannot update.
              for (int cpu = 0; cpu < 2; ++cpu) RunOnCpu(cpu);
              return 0;
            }),
            -1);
  EXPECT_EQ(PinnedThreads(), 0);
}

TEST(PassThrough, PinsAreLimitedAndOnlyOfPrivateMemory) {
  EXPECT_EQ(InChild([] {
              return RegisterPage(MAP_SHARED) != nullptr ? PinnedThreads() : 1;
            }),
            0);
  EXPECT_EQ(
      InChild([] {
        const rlimit one_page = {4096, 4096};
        if (setrlimit(RLIMIT_MEMLOCK, &one_page) != 0 || setuid(65534) != 0)
          return 100;
        int pinned = pvslice_thread_init();
        std::thread([&] {
          pinned += pvslice_thread_init() + PinnedThreads();
        }).join();
        return pinned;
      }),
      1);
}

// Both locks under contention; what each thread was told by its first call.
std::vector<int> CountTogether() {
  SpinLock spin;
  AdaptiveMutex mutex;
  volatile int under_spin = 0;
  volatile int under_mutex = 0;
  std::vector<int> answers(3);
  std::vector<std::thread> threads;
  threads.reserve(answers.size());
  for (int& answer : answers) {
    threads.emplace_back([&] {
      for (int i = 0; i < 10000; ++i) {
        const std::lock_guard outer(mutex);
        const int before = under_mutex;
        if (i % 1000 == 0) usleep(100);
        under_mutex = before + 1;
      }
      for (int i = 0; i < 10000; ++i) {
        const std::lock_guard outer(spin);
        const int before = under_spin;
        const Section inner;
        under_spin = before + 1;
      }
      answer = pvslice_thread_init();
      EXPECT_EQ(pvslice_self.depth, 0U);
      EXPECT_EQ(+pvslice_self.control->request, 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(+under_spin, 30000);
  EXPECT_EQ(+under_mutex, 30000);
  return answers;
}

TEST(PassThrough, LocksExclude) {
  EXPECT_EQ(CountTogether(), std::vector<int>(3, 0));
}
// Debian 12's glibc registers an area of the old size, which is in the way.
// Debian 13's registers one that the library can use.
TEST(Fallback, GlibcHasTheArea) {
  ASSERT_GT(__rseq_size, 0U);
  const bool usable = __rseq_size > kOldAreaSize;
  EXPECT_EQ(CountTogether(), std::vector<int>(3, usable ? 0 : EBUSY));
  EXPECT_EQ(InChild([] {
              pvslice_thread_init();
              return HostGrants(pvslice_self.control, 5);
            }),
            usable ? 5 : 0);
}
TEST(Fallback, KernelLacksTheFeature) {
  EXPECT_EQ(CountTogether(), std::vector<int>(3, ENOTSUP));
}

}  // namespace
}  // namespace pvslice
