/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps threads off their CPU while their cgroup is over its limit. */
#ifndef PVSLICE_SCX_PARKING_H
#define PVSLICE_SCX_PARKING_H

#include "order.h"

/*
 * The kernel ejects a scheduler that lets a task wait for 30 s.  So a task that has
 * waited for this long runs, whatever its weight or limit, and is charged as usual.
 */
#define STARVED_NS		5000000000ULL
#define RESCUE_EVERY_NS		1000000000ULL
#define RESCUE_RUN_NS		1000000

/* A task that is preempted inside an RCU read-side section holds the whole kernel up. */
static __always_inline void hurry_rcu_reader(struct task_struct *p, struct thread *t, u64 now)
{
	if (bpf_core_field_exists(p->rcu_blocked_node) && p->rcu_blocked_node)
		t->since = now - STARVED_NS;
}

/* For how long @t must be parked; zero if it need not be. */
__apart u32 parking_ns(struct thread *t, u64 now)
{
	struct allowance allowance = {};
	u64 ns;

	if (!t || !t->limited || now - t->since >= STARVED_NS)
		return 0;

	draw_from_limits(t, 0, now, &allowance);
	t->parked_for = allowance.emptied;
	ns = allowance.empty_until > now ? allowance.empty_until - now : 0;
	/* The limit may be lifted meanwhile. */
	return ns < RESCUE_EVERY_NS ? ns : RESCUE_EVERY_NS;
}

/* The caller puts @t, whose runqueue is @cpu's, in that CPU's parked queue. */
__apart int park(struct thread *t, u32 cpu, u64 until, u64 now)
{
	struct cpu *c = cpu_of(cpu);

	if (!t || !c)
		return 0;

	leave_clock(t, now);
	set_runnable(t, false, now);
	t->parked = true;
	t->at_limit = true;
	if (!c->release_at || until < c->release_at)
		c->release_at = until;
	decide_by(cpu, c->release_at, now);
	return 0;
}

static __always_inline void unpark(struct thread *t, u64 now)
{
	struct scx_limit *limit;

	if (!t->parked)
		return;
	t->parked = false;
	limit = bpf_map_lookup_elem(&limits, &t->parked_for);
	if (limit && now > t->wants_at)
		__sync_fetch_and_add(&limit->throttled_ns, now - t->wants_at);
}

/* Runs a starved thread, if @cpu has one.  Each is followed by a normal decision. */
__apart bool rescue_starved(u32 cpu, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;
	struct thread *t;

	if (!c)
		return false;

	c->rescue_at = now + RESCUE_EVERY_NS;
	for_each_queued(p, it, WAITING(cpu)) {
		t = thread_of(p);
		if (!t || (s64)(now - t->since) < (s64)STARVED_NS || !move_to_run(it, p))
			continue;
		c->borrowed_until = now + RESCUE_RUN_NS;
		c->rescue_at = now + 2 * RESCUE_RUN_NS;
		return true;
	}
	return false;
}

#endif /* PVSLICE_SCX_PARKING_H */
