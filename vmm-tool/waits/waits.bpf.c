// SPDX-License-Identifier: GPL-2.0-or-later
// Times each wait of a VM's thread for a CPU, and notes who had that CPU.
//
// A wait begins when the thread is woken, or leaves its CPU while it is still
// runnable. It ends when the thread next runs. The scheduler's core fires these
// tracepoints, so the thread's class does not matter.
//
// Each CPU remembers its last few runs. When a wait ends, or the thread moves
// to another CPU, the time since is divided among the runs that it overlaps:
//
//   CPU 0   | backup      | db    | backup ...
//   CPU 1                   ... cache   | web
//   web        woken ............ moved . runs
//   blamed     backup       db    cache
//
// A wait that outlasts those runs is divided as its last part was.
//
// All this runs under a runqueue's lock, so it never allocates memory.
#include <linux/bpf.h>
#include <stdbool.h>

// These need the kernel's types from above.
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "tally.h"

char LICENSE[] SEC("license") = "GPL";

struct thread_info {
  __u32 cpu;
} __attribute__((preserve_access_index));

struct task_struct {
  struct thread_info thread_info;
  unsigned int __state;
  unsigned int flags;
  unsigned int policy;
  int pid;
  int tgid;
  struct task_struct* group_leader;
  char comm[16];
} __attribute__((preserve_access_index));

#define TASK_RUNNING 0
#define TASK_DEAD 0x80
#define PF_KTHREAD 0x00200000
#define SCHED_FIFO 1
#define SCHED_RR 2
#define SCHED_DEADLINE 6

enum { kRuns = 16, kMostTallies = 32768, kMostWaiters = 65536 };

// Both are 0 while the thread runs or sleeps.
struct Waiter {
  __u64 since;
  __u64 on_this_cpu_since;
};

struct Run {
  __u64 start;
  // Every VM's threads are kRivalOwnVcpu or kRivalOwnThread here.
  struct RivalProcess who;
};

struct CpuHistory {
  struct Run runs[kRuns];
  __u64 count;
  __u64 padding[7];  // Keeps the next CPU's out of this one's cache lines.
};

// By the ID of a vCPU's thread or of a process. Only the tracer adds to it.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, kMostTallies);
  __type(key, __u32);
  __type(value, struct WaitTally);
} tallies SEC(".maps");

// By thread ID, from the first wait of a VM's thread until it exits.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, kMostWaiters);
  __type(key, __u32);
  __type(value, struct Waiter);
} waiters SEC(".maps");

// By CPU, and sized by the tracer. Whoever moves a thread reads its old CPU's.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct CpuHistory);
} histories SEC(".maps");

static __always_inline struct WaitTally* TallyOf(struct task_struct* task) {
  const __u32 thread = task->pid;
  const __u32 process = task->tgid;
  if (thread == 0) return NULL;
  struct WaitTally* tally = bpf_map_lookup_elem(&tallies, &thread);
  if ((!tally || tally->ended) && process != thread)
    tally = bpf_map_lookup_elem(&tallies, &process);
  return tally && !tally->ended ? tally : NULL;
}

static __always_inline struct Waiter* WaiterOf(struct task_struct* task) {
  const __u32 thread = task->pid;
  return thread == 0 ? NULL : bpf_map_lookup_elem(&waiters, &thread);
}

static __always_inline void AddWaiter(struct task_struct* task, __u64 now) {
  const __u32 thread = task->pid;
  const struct Waiter waiter = {now, now};
  bpf_map_update_elem(&waiters, &thread, &waiter, BPF_NOEXIST);
}

static __always_inline __u32 Letters(const char* four) {
  return four[0] | four[1] << 8 | four[2] << 16 | four[3] << 24;
}

// ksoftirqd/N, irq/N-NAME or napi/NAME, by the first four letters.
static __always_inline bool HandlesInterrupts(struct task_struct* task,
                                              __u32 name) {
  return (task->flags & PF_KTHREAD) &&
         (name == Letters("ksof") || name == Letters("irq/") ||
          name == Letters("napi"));
}

static __always_inline void RecordRun(struct CpuHistory* history, __u64 start,
                                      struct task_struct* task,
                                      const struct WaitTally* tally) {
  struct RivalProcess who = {.kind = kRivalIdle};
  if (tally) {
    who.pid = tally->vm;
    who.kind = tally->is_vcpu ? kRivalOwnVcpu : kRivalOwnThread;
  } else if (task->pid != 0) {
    const __u64* name = (const __u64*)task->group_leader->comm;
    const unsigned int policy = task->policy;
    who.pid = task->tgid;
    who.name[0] = name[0];
    who.name[1] = name[1];
    if (HandlesInterrupts(task, who.name[0])) {
      who.kind = kRivalInterrupts;
    } else if (policy == SCHED_FIFO || policy == SCHED_RR ||
               policy == SCHED_DEADLINE) {
      who.kind = kRivalRealTime;
    } else {
      who.kind = kRivalService;
    }
  }
  history->runs[history->count++ % kRuns] = (struct Run){start, who};
}

// The names are kept by the Space-Saving algorithm: a newcomer takes the place
// and the rank of the lowest. Threads that share a tally can race for a place,
// which at worst misnames one wait.
//
// This is global so that the verifier checks it once, and not for each run.
__noinline int Blame(struct WaitTally* tally, const struct Run* run, __u64 ns) {
  if (!tally || !run) return 0;
  const __u32 pid = run->who.pid;
  __u64 kind = run->who.kind;
  if ((kind == kRivalOwnVcpu || kind == kRivalOwnThread) && pid != tally->vm)
    kind = kRivalOtherVm;
  __sync_fetch_and_add(&tally->rival_ns[kind % kRivalKinds], ns);
  if (kind < kRivalOtherVm) return 0;

  struct NamedRival* place = &tally->named[0];
  for (int i = 0; i < kNamedRivals; ++i) {
    struct NamedRival* named = &tally->named[i];
    if (named->who.pid == pid && named->who.kind == kind) {
      named->ns += ns;
      named->rank += ns;
      return 0;
    }
    if (named->rank < place->rank) place = named;
  }
  place->who = run->who;
  place->who.kind = kind;
  place->ns = ns;
  place->rank += ns;
  return 0;
}

static __always_inline void BlameRuns(struct WaitTally* tally,
                                      const struct CpuHistory* history,
                                      __u64 from, __u64 to) {
  enum { kFractionBits = 10 };
  const __u64 count = history->count;
  const __u64 oldest = history->runs[count % kRuns].start;
  __u64 scale = 1 << kFractionBits;
  if (from < oldest && oldest < to)
    scale = ((to - from) << kFractionBits) / (to - oldest);
  for (int back = 1; back <= kRuns && from < to; ++back) {
    const struct Run* run = &history->runs[(count - back) % kRuns];
    const __u64 start = run->start > from ? run->start : from;
    if (start >= to) continue;
    Blame(tally, run, (to - start) * scale >> kFractionBits);
    to = start;
  }
}

static __always_inline void Wake(struct task_struct* task) {
  struct Waiter* waiter = WaiterOf(task);
  if (!waiter) {
    if (TallyOf(task)) AddWaiter(task, bpf_ktime_get_ns());
  } else if (waiter->since == 0) {
    // A thread that was preempted on its way to sleep is waiting already. One
    // that is still on its CPU is put right when it leaves.
    waiter->since = waiter->on_this_cpu_since = bpf_ktime_get_ns();
  }
}

static __always_inline void Leave(struct task_struct* task, bool preempted,
                                  __u64 now) {
  // Not on_rq, which delayed dequeue leaves set for a sleeper. Nor the
  // tracepoint's own state, which misses a wake-up or signal that came since.
  const unsigned int state = task->__state;
  if (state == TASK_DEAD) {
    const __u32 thread = task->pid;
    struct WaitTally* own = bpf_map_lookup_elem(&tallies, &thread);
    if (own) own->ended = 1;
    bpf_map_delete_elem(&waiters, &thread);
    return;
  }
  const __u64 since = preempted || state == TASK_RUNNING ? now : 0;
  struct Waiter* waiter = WaiterOf(task);
  if (waiter) {
    waiter->since = waiter->on_this_cpu_since = since;
  } else if (since != 0 && TallyOf(task)) {
    AddWaiter(task, since);
  }
}

static __always_inline void Arrive(struct task_struct* task,
                                   struct WaitTally* tally,
                                   const struct CpuHistory* history,
                                   __u64 now) {
  struct Waiter* waiter = WaiterOf(task);
  if (!waiter || waiter->since == 0) return;
  const __u64 ns = now > waiter->since ? now - waiter->since : 0;
  __u64 bucket = WaitBucketOf(ns);
  // Or the compiler drops the test that the verifier needs.
  barrier_var(bucket);
  if (bucket < kWaitBuckets) __sync_fetch_and_add(&tally->buckets[bucket], 1);
  __sync_fetch_and_add(&tally->total_ns, ns);
  BlameRuns(tally, history, waiter->on_this_cpu_since, now);
  waiter->since = waiter->on_this_cpu_since = 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(waits_wakeup, struct task_struct* task) {
  Wake(task);
  return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(waits_new, struct task_struct* task) {
  Wake(task);
  return 0;
}

// The task still names its old CPU.
SEC("tp_btf/sched_migrate_task")
int BPF_PROG(waits_migrate, struct task_struct* task) {
  struct Waiter* waiter = WaiterOf(task);
  if (!waiter || waiter->since == 0) return 0;
  const __u32 cpu = task->thread_info.cpu;
  const struct CpuHistory* history = bpf_map_lookup_elem(&histories, &cpu);
  struct WaitTally* tally = TallyOf(task);
  if (!history || !tally) return 0;
  const __u64 now = bpf_ktime_get_ns();
  BlameRuns(tally, history, waiter->on_this_cpu_since, now);
  waiter->on_this_cpu_since = now;
  return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(waits_switch, bool preempted, struct task_struct* prev,
             struct task_struct* next) {
  const __u32 cpu = bpf_get_smp_processor_id();
  struct CpuHistory* history = bpf_map_lookup_elem(&histories, &cpu);
  if (!history) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (history->count == 0) RecordRun(history, 0, prev, TallyOf(prev));
  Leave(prev, preempted, now);
  struct WaitTally* tally = TallyOf(next);
  if (tally) Arrive(next, tally, history, now);
  RecordRun(history, now, next, tally);
  return 0;
}
