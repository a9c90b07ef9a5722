/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scheduler's state.  Each CPU has two queues of its own.
 *
 *	                  wakes               is chosen
 *	       asleep -----------> waiting <------------> running ---> asleep
 *	          |                 |   ^     is preempted   |
 *	          |  its cgroup is  v   | it is back         |
 *	          |  over its limit |   | within it          |
 *	          '---------------> parked <-----------------'
 *
 * A thread that waits or runs has joined one CPU's clock, and the waiting queue
 * is sorted by virtual time.  The parked queue is sorted by the time of release.
 *
 * The lock of a task's runqueue guards its struct thread.  The task may wait in
 * another CPU's queue, and the kernel then moves it when that CPU chooses it.
 */
#ifndef PVSLICE_SCX_STATE_H
#define PVSLICE_SCX_STATE_H

#include "kernel.h"
#include "../files/kernel/sched/slice_rule.h"
#include "share.h"

#define NO_CPU			(-1)
#define FOR_EVER		(~0ULL)
#define WAITING(cpu)		((u64)(cpu))
#define PARKED(cpu)		((u64)(cpu) + SCX_MAX_CPUS)

/* VMs whose ids agree modulo this are taken for one when stacked threads are parted. */
#define KIN_SLOTS		61

/**
 * struct seat - what a thread adds to the CPU whose clock it has joined
 * @weight: its weight on that clock
 * @own_weight: the same without what idle vCPUs lend
 * @vm: the VM among whose threads it is counted
 * @movable: it may use another CPU
 */
struct seat {
	u64	weight;
	u64	own_weight;
	u32	vm;
	u32	movable;
};

/**
 * struct thread - one task
 * @cpu: the CPU whose clock it has joined
 * @seat: how it is counted there
 * @vtime: its virtual time there, unless it is running
 * @lead: its lead when it left a clock
 * @left_at: when that was
 * @left_behind: the weight of the threads that stayed
 * @group: the address of its cgroup's struct task_group
 * @weight: its weight among all the host's threads
 * @weighed_at: when @weight and the other facts about it were last renewed
 * @wants: the part of the time for which it has lately been runnable, in SHARE_FINE
 * @wants_at: when that was last brought up to date
 * @use: its own use, in SHARE_FINE, by which a task of the host is put in the order
 * @spent: its CPU time since @wants_at, divided by its share
 * @memory: the time over which @wants and @use are means; at most the thread's age
 * @unreported: the time for which it has been runnable since @weighed_at
 * @reported: its part of each cgroup's count of runnable threads
 * @reported_in: the turn up to which that has faded
 * @since: when it began to run, to wait or to be parked
 * @used: its CPU time when it was last charged
 * @woke_at: its CPU time when it last woke
 * @joined_at: the same when it joined its clock
 * @parked_for: the id of the cgroup whose limit it waits for, if it is parked
 * @unpaid: use that its VM has not been told of, in ns
 * @paid_until: the time up to which its use is counted, which may be in the future
 * @share: the part of its CPU by which its use is divided
 * @vm: its process, if that is a VM
 * @policy: the mechanisms that it gets
 * @admitted_in: the last turn to which it was admitted
 * @woke_in: the last turn in which it woke
 * @ran_in: the last turn in which it ran; zero if it has not run since it woke
 * @voted_in: the turn at whose end it has said that it will be ahead
 * @vcpu: it has run a guest
 * @idle: it or a cgroup above it has idle priority
 * @batch: it has the policy SCHED_BATCH
 * @movable: it may use more than one CPU
 * @limited: a cgroup above it has a CPU limit
 * @at_limit: it has been parked, and the bucket has been low ever since
 * @runnable: it is waiting or running
 * @running: it has its CPU's clock running
 * @parked: it waits for its limit
 * @yielded: it has called sched_yield() in this run
 */
struct thread {
	s32		cpu;
	struct seat	seat;
	u64		vtime;
	s64		lead;
	u64		left_at;
	u64		left_behind;
	u64		group;
	u64		weight;
	u64		weighed_at;
	u64		wants;
	u64		wants_at;
	u64		use;
	u64		spent;
	u64		memory;
	u64		unreported;
	u32		reported;
	u32		reported_in;
	u64		since;
	u64		used;
	u64		woke_at;
	u64		joined_at;
	u64		parked_for;
	s64		unpaid;
	u64		paid_until;
	u32		share;
	u32		vm;
	u32		policy;
	u32		admitted_in;
	u32		woke_in;
	u32		ran_in;
	u32		voted_in;
	bool		vcpu;
	bool		idle;
	bool		batch;
	bool		movable;
	bool		limited;
	bool		at_limit;
	bool		runnable;
	bool		running;
	bool		parked;
	bool		yielded;
};

/*
 * A thread that one decision considers.  There is none while @pid is zero.  @limited
 * says that it may soon have to be parked.  It was like this at @described_at.
 */
struct candidate {
	struct rule_task	rule;
	u64			vtime;
	u64			described_at;
	u32			pid;
	bool			idle;
	bool			limited;
};

/**
 * struct cpu - one CPU
 * @lock: guards the fields up to @kin, which other CPUs change when they move a thread
 * @clock: its virtual time
 * @clock_at: when that was last brought up to date
 * @running_vtime: the virtual time of the thread that runs
 * @running_weight: its weight, or zero if none runs
 * @own_weight: the sum of the threads' own weights
 * @load: the recent mean of that
 * @threads: how many threads wait or run here
 * @vm_threads: how many of them are VMs'
 * @movable: how many of them may use another CPU
 * @kin: how many each VM has
 * @first: the thread that runs, or is about to
 * @fair: during a decision, the thread that is owed most
 * @best: during a decision, the admitted thread that is first in the order
 * @seen: how many threads the present loop has looked at
 * @decided_at: when the decision began that chose the thread which is about to run
 * @ends: when to decide again, if threads wait
 * @timer_at: when the timer fires, or last fired
 * @release_at: when the first parked thread is due, or zero
 * @filled_until: a turn after the last run here of a thread that could use all of it
 * @wanted: the thread to which a sibling has yielded
 * @borrowed_until: when the run that it has borrowed ends
 * @rescue_at: when to look for starved threads
 * @offered_in: the last turn in which it offered its waiting threads to other CPUs
 * @peer: the CPU with which it compares its load in the turn @peer_in
 * @peer_in: see @peer
 * @near_peer: the CPU of its cache that it looked at last
 * @far_peer: the same among all CPUs
 * @owed_to: a CPU that has given it a thread in exchange for one
 * @asked_by: a CPU that a higher class has taken, and whose threads need another
 * @rested_in: the turn from which it may exchange threads again
 * @online: it was online when the scheduler began
 * @overtaken: a thread has woken that comes before the one that is about to run
 */
struct cpu {
	struct bpf_spin_lock	lock;
	struct share_clock	clock;
	u64			clock_at;
	u64			running_vtime;
	u64			running_weight;
	u64			own_weight;
	u64			load;
	u32			threads;
	u32			vm_threads;
	u32			movable;
	u8			kin[KIN_SLOTS];

	struct candidate	first;
	struct candidate	fair;
	struct candidate	best;
	u32			seen;
	u64			decided_at;
	u64			ends;
	u64			timer_at;
	u64			release_at;
	u64			filled_until;
	u32			wanted;
	u64			borrowed_until;
	u64			rescue_at;
	u32			offered_in;
	s32			peer;
	u32			peer_in;
	u32			near_peer;
	u32			far_peer;
	s32			owed_to;
	s32			asked_by;
	u32			rested_in;
	bool			online;
	bool			overtaken;
} __attribute__((aligned(64)));

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

/* The loader sets the number of entries. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct cpu);
} cpus SEC(".maps");

struct scx_settings settings SEC(".data.settings");
struct scx_ending ending SEC(".data.ending");

static __always_inline struct thread *thread_of(struct task_struct *p)
{
	return bpf_task_storage_get(&threads, p, NULL, 0);
}

static __always_inline struct cpu *cpu_of(u32 cpu)
{
	return bpf_map_lookup_elem(&cpus, &cpu);
}

/* The CPU whose clock @t has joined, if any. */
static __always_inline struct cpu *cpu_joined(const struct thread *t)
{
	return t ? cpu_of(t->cpu) : NULL;
}

static __always_inline const struct rq *rq_of(u32 cpu)
{
	return bpf_per_cpu_ptr(&runqueues, cpu);
}

/* Does a real-time or deadline task have @cpu?  Nothing is decided there meanwhile. */
static __always_inline bool is_taken(u32 cpu)
{
	const struct rq *rq = rq_of(cpu);

	return rq && rq->curr->prio < MAX_RT_PRIO;
}

static __always_inline u32 next_near(u32 cpu)
{
	return settings.near[cpu & (SCX_MAX_CPUS - 1)];
}

/* Turns are counted from the clock, so CPUs need not tell each other when one begins. */
static __always_inline u32 turn_at(u64 now)
{
	return now / host.turn_ns;
}

static __always_inline u32 turn_left(u64 now)
{
	return host.turn_ns - now % host.turn_ns;
}

static __always_inline u32 wants_of(const struct thread *t)
{
	return t->wants / (SHARE_FINE / RULE_ONE);
}

#endif /* PVSLICE_SCX_STATE_H */
