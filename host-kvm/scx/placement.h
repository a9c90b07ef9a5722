/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which CPU a thread waits for.  No step looks at more than a few other CPUs.
 *
 * - A waking thread goes to an idle CPU, which the kernel finds: a whole core first,
 *   and near its last CPU.  Failing that, it avoids its siblings and crowded CPUs.
 * - A CPU that runs out of work takes a thread from a neighbour in its cache.
 * - A CPU with waiting threads gives them to idle CPUs: to a neighbour at once, and
 *   to any other when a turn ends.
 * - A CPU that a higher class has taken cannot do that, so its timer asks others to come.
 * - A thread that is at its CPU limit keeps off the CPUs that others could fill.
 * - Once in a turn a CPU also compares its load with that of one other CPU.
 */
#ifndef PVSLICE_SCX_PLACEMENT_H
#define PVSLICE_SCX_PLACEMENT_H

#include "parking.h"

/* How many CPUs of its cache a CPU counts as its neighbours. */
#define NEIGHBOURS		8
/* In one of this many turns, the other CPU may be in any cache. */
#define FAR_TURNS		8
/* Moves that cost a cache and do not even the load out are this many turns apart. */
#define REST_TURNS		16
/* A thread that is runnable for more of the time has too few pauses to make up for waits. */
#define FILLING_WANTS		(RULE_ONE * 3 / 4)

/* The kernel ejects a scheduler that moves a task against this. */
static __always_inline bool may_move(struct task_struct *p, u32 cpu)
{
	return !p->migration_disabled && bpf_cpumask_test_cpu(cpu, p->cpus_ptr);
}

/* How many threads of @t's VM @c has, if they are to be kept apart. */
static __always_inline u32 kin_on(const struct cpu *c, const struct thread *t)
{
	return t->vm && (t->policy & SCX_SPREAD) ? c->kin[kin_slot(t->vm)] : 0;
}

/*
 * Would @t take time on @c from a thread that cannot make it up?  One that wants a whole
 * CPU gains nothing from the pauses of a limited cgroup, which leave other CPUs idle.
 * That cgroup can have its quota on those, even if its threads must be stacked there.
 */
static __always_inline bool intrudes(const struct thread *t, const struct cpu *c, u64 now)
{
	return t->at_limit && c && c->filled_until > now;
}

/* What it costs @t, which has joined no clock, to wait for @cpu. */
static __always_inline u64 crowding(u32 cpu, const struct thread *t, u64 now)
{
	struct cpu *c = cpu_of(cpu);

	if (!c || !c->online || is_taken(cpu))
		return ~0ULL >> 1;
	return share_crowding(c->own_weight, kin_on(c, t), t->weight, t->vcpu,
			      intrudes(t, c, now));
}

/* The CPU for @p when none is idle.  It stays where its cache is unless it gains much. */
static __always_inline u32 least_crowded(struct task_struct *p, const struct thread *t, u32 last,
					 u64 now)
{
	u64 least = crowding(last, t, now), margin = t->weight * 3 / 4, cost;
	u32 best = last, cpu = last;

	if (least <= margin)
		return last;

	least -= margin;
	repeat(NEIGHBOURS / 2) {
		cpu = next_near(cpu);
		if (cpu == last)
			break;
		cost = crowding(cpu, t, now);
		if (cost < least && bpf_cpumask_test_cpu(cpu, p->cpus_ptr)) {
			least = cost;
			best = cpu;
		}
	}
	return best;
}

/* @p leaves the CPU on which it was parked only for one where it does not intrude. */
static __always_inline u32 cpu_after_parking(struct task_struct *p, const struct thread *t,
					     u32 cpu, u64 now)
{
	u32 to;

	if (!t->movable || p->migration_disabled || !intrudes(t, cpu_of(cpu), now))
		return cpu;

	to = least_crowded(p, t, cpu, now);
	return intrudes(t, cpu_of(to), now) ? cpu : to;
}

/* Lets the threads that are parked on @cpu, and are due, wait again. */
__apart int release_parked(u32 cpu, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;
	struct thread *t;
	u32 to;

	if (!c)
		return 0;

	c->release_at = 0;
	for_each_queued(p, it, PARKED(cpu)) {
		if (p->scx.dsq_vtime > now) {
			c->release_at = p->scx.dsq_vtime;
			break;
		}
		t = thread_of(p);
		if (!t)
			continue;
		unpark(t, now);
		renew(p, t, now);
		to = cpu_after_parking(p, t, cpu, now);
		join_clock(t, to, false, now);
		move_sorted(it, p, WAITING(to), t->vtime);
		if (to != cpu)
			scx_bpf_kick_cpu(to, SCX_KICK_PREEMPT);
	}
	return 0;
}

/* Claims a neighbour of @from that @p may use and that is in @idle. */
static __always_inline s32 claim_neighbour(struct task_struct *p, u32 from,
					   const struct cpumask *idle)
{
	u32 cpu = from;

	repeat(NEIGHBOURS) {
		cpu = next_near(cpu);
		if (cpu == from)
			break;
		if (bpf_cpumask_test_cpu(cpu, idle) && bpf_cpumask_test_cpu(cpu, p->cpus_ptr) &&
		    scx_bpf_test_and_clear_cpu_idle(cpu))
			return cpu;
	}
	return NO_CPU;
}

/* Claims an idle CPU for @p, which waits for @from.  The caller must kick it. */
static __always_inline s32 claim_idle_cpu(struct task_struct *p, u32 from, bool anywhere)
{
	const struct cpumask *idle, *cores;
	s32 cpu = NO_CPU;
	struct cpu *c;

	idle = scx_bpf_get_idle_cpumask();
	if (bpf_cpumask_intersects(idle, p->cpus_ptr)) {
		cores = scx_bpf_get_idle_smtmask();
		cpu = claim_neighbour(p, from, cores);
		scx_bpf_put_idle_cpumask(cores);
		if (cpu < 0)
			cpu = claim_neighbour(p, from, idle);
		if (cpu < 0 && anywhere)
			cpu = scx_bpf_pick_idle_cpu(p->cpus_ptr, 0);
	}
	scx_bpf_put_idle_cpumask(idle);

	/*
	 * A CPU that is coming online is idle before it may run our threads, and its
	 * bring-up may be waiting for @p.
	 */
	c = cpu_of(cpu);
	return c && c->online ? cpu : NO_CPU;
}

__apart bool take_from(u32 cpu, u32 other, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;

	if (!c)
		return false;

	c->seen = 0;
	for_each_queued(p, it, WAITING(other)) {
		if (may_move(p, cpu) && !parking_ns(thread_of(p), now) && move_to_run(it, p))
			return true;
		if (++c->seen >= RULE_MAX_TASKS)
			break;
	}
	return false;
}

/* Finds work for @cpu, which has none. */
__apart bool take_from_neighbour(u32 cpu, u64 now)
{
	u32 other = cpu;
	struct cpu *c;

	repeat(NEIGHBOURS) {
		other = next_near(other);
		if (other == cpu)
			break;
		/* A higher class may have the CPU, so that even a lone thread waits. */
		c = cpu_of(other);
		if (c && c->movable && c->threads > !!c->first.pid && take_from(cpu, other, now))
			return true;
	}
	return false;
}

/* The CPU with which @c compares its load in this turn. */
static __always_inline u32 next_peer(struct cpu *c, u32 cpu, u32 turn)
{
	s32 owed = c->owed_to;

	c->owed_to = NO_CPU;
	if (owed != NO_CPU)
		return owed;
	if ((turn + cpu) % FAR_TURNS == 0) {
		c->far_peer = (c->far_peer + 1) % host.cpus;
		return c->far_peer;
	}
	c->near_peer = next_near(c->near_peer);
	if (c->near_peer == cpu)
		c->near_peer = next_near(cpu);
	return c->near_peer;
}

/*
 * Should @t, which waits for @cpu, wait for @other instead?
 *
 * Three equal threads on two CPUs cannot be balanced.  They get equal shares only if
 * one moves now and then, so that is done even if it stacks two threads of a VM.
 * Where the loads are equal, a stacked thread is exchanged for another.
 */
__apart bool should_move(const struct thread *t, u32 cpu, u32 other, u64 now)
{
	struct cpu *c = cpu_of(cpu), *peer = cpu_of(other);
	u32 turn = turn_at(now);
	bool rested, near;
	s64 gap, load, parts;

	if (!t || !c || !peer || !peer->online || other == cpu || is_taken(other))
		return false;
	if (intrudes(t, peer, now) && !intrudes(t, c, now))
		return false;

	load = load_of(t);
	gap = c->load - (peer->threads ? peer->load : 0);
	/* The mean lags, and a CPU that has just been given work needs no more. */
	if (gap > (s64)(c->own_weight - peer->own_weight))
		gap = c->own_weight - peer->own_weight;
	parts = kin_on(c, t) ? (s64)kin_on(c, t) - 1 - kin_on(peer, t) : 0;
	rested = (s32)(turn - c->rested_in) >= 0;
	near = other == c->near_peer;

	if (gap > load + load / 4 + (s64)(c->load / 16) && (parts >= 0 || rested))
		return true;
	if (!rested || !near || wants_of(t) < RULE_ONE / RULE_LENT_WEIGHT)
		return false;

	if (gap > load - load / 4) {
		/* Each thread gets its chance, or the same one would always move. */
		if (bpf_get_prandom_u32() % 4)
			return false;
		c->rested_in = turn + REST_TURNS;
		peer->rested_in = c->rested_in;
		return true;
	}
	if (parts <= 0 || gap <= -load / 2 || gap >= load / 2 || !peer->movable)
		return false;
	c->rested_in = turn + REST_TURNS;
	peer->owed_to = cpu;
	count(t->vm, SCX_SPREAD_MOVES, 1);
	return true;
}

/* A CPU with less to do for @p, which would wait for @cpu.  The caller must kick it. */
static __noinline s32 better_cpu(struct task_struct *p, struct thread *t, u32 cpu, bool anywhere,
				 u64 now)
{
	struct cpu *c = cpu_of(cpu);
	u32 turn = turn_at(now);
	s32 to;

	if (!c || !t->movable)
		return NO_CPU;

	to = claim_idle_cpu(p, cpu, anywhere);
	if (to >= 0)
		return to;

	if (c->peer_in != turn) {
		c->peer_in = turn;
		c->peer = next_peer(c, cpu, turn);
		if ((s32)(c->rested_in - turn) > REST_TURNS)
			c->rested_in = turn;
	}
	to = c->peer;
	if (to < 0 || !bpf_cpumask_test_cpu(to, p->cpus_ptr) || !should_move(t, cpu, to, now))
		return NO_CPU;
	c->peer = NO_CPU;
	return to;
}

/* Gives the threads that still wait for @cpu, after a decision, to CPUs with less to do. */
__apart int give_away(u32 cpu, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;
	struct thread *t;
	s32 to;

	if (!c || !c->movable || c->offered_in == turn_at(now))
		return 0;

	c->offered_in = turn_at(now);
	c->seen = 0;
	for_each_queued(p, it, WAITING(cpu)) {
		if (++c->seen > RULE_MAX_TASKS)
			break;
		t = thread_of(p);
		if (!t || p->migration_disabled || scx_bpf_task_cpu(p) != cpu)
			continue;

		to = better_cpu(p, t, cpu, true, now);
		if (to < 0)
			continue;
		join_clock(t, to, false, now);
		move_sorted(it, p, WAITING(to), t->vtime);
		scx_bpf_kick_cpu(to, SCX_KICK_PREEMPT);
	}
	return 0;
}

#endif /* PVSLICE_SCX_PLACEMENT_H */
