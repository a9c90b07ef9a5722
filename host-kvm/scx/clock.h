/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps each CPU's clock, and each thread's account, as threads come, run and go. */
#ifndef PVSLICE_SCX_CLOCK_H
#define PVSLICE_SCX_CLOCK_H

#include "vms.h"

/* A thread's weight, limits and policy are read again after this many turns. */
#define WEIGH_TURNS		2
/* A CPU's load follows its threads' weight over this many turns. */
#define LOAD_TURNS		4
/* No greater lead or debt is taken to another clock.  The rule keeps them smaller. */
#define MAX_LEAD_TURNS		4

/* The caller holds the lock. */
static __always_inline void advance(struct cpu *c, u64 now)
{
	u64 ns = now - c->clock_at;

	if ((s64)ns <= 0)
		return;

	c->clock_at = now;
	c->load = share_follow(c->load, c->own_weight, ns, (u64)host.turn_ns * LOAD_TURNS);
	if (c->running_weight)
		c->running_vtime = share_run(&c->clock, c->running_vtime, c->running_weight,
					     ns < SHARE_MAX_RUN_NS ? ns : SHARE_MAX_RUN_NS);
}

static __always_inline u32 kin_slot(u32 vm)
{
	u32 slot = vm % KIN_SLOTS;

	/* The verifier does not know that a remainder is small. */
	barrier_var(slot);
	return slot < KIN_SLOTS ? slot : 0;
}

/* The caller holds the lock.  @sign is 1 or -1. */
static __always_inline void count_seat(struct cpu *c, const struct seat *seat, int sign)
{
	c->own_weight += sign * seat->own_weight;
	c->threads += sign;
	c->movable += sign * seat->movable;
	if (seat->vm) {
		c->vm_threads += sign;
		c->kin[kin_slot(seat->vm)] += sign;
	}
}

/* What @t adds to a CPU's load. */
static __always_inline u64 load_of(const struct thread *t)
{
	return t->weight * wants_of(t) / RULE_ONE;
}

/* @t must not be running. */
__apart int leave_clock(struct thread *t, u64 now)
{
	s64 most = (s64)host.turn_ns * MAX_LEAD_TURNS, lead;
	struct cpu *c = cpu_joined(t);

	if (!t || !c)
		return 0;

	bpf_spin_lock(&c->lock);
	advance(c, now);
	lead = share_lead(&c->clock, t->vtime, t->seat.weight);
	share_leave(&c->clock, t->vtime, t->seat.weight);
	count_seat(c, &t->seat, -1);
	t->left_behind = c->clock.weight;
	bpf_spin_unlock(&c->lock);

	/* A VM's threads keep it, or they could shed each other's debts. */
	if (!t->vm)
		lead = share_own_lead(lead, t->lead, t->used - t->joined_at);
	t->lead = lead > most ? most : lead < -most ? -most : lead;
	t->left_at = now;
	t->cpu = NO_CPU;
	return 0;
}

/* Puts @t, which must not be running, on @cpu's clock.  It keeps its lead. */
__apart int join_clock(struct thread *t, u32 cpu, bool lent, u64 now)
{
	struct cpu *c = cpu_of(cpu), *from;
	u64 weight, moved = 0;
	s64 lead;

	if (!t || !c)
		return 0;

	weight = lent ? t->weight * RULE_LENT_WEIGHT : t->weight;
	if (t->cpu == cpu && t->seat.weight == weight && t->seat.vm == t->vm &&
	    t->seat.movable == t->movable)
		return 0;

	/* The load goes with the thread at once, or more would follow it than should. */
	from = t->cpu == cpu ? NULL : cpu_of(t->cpu);
	if (t->cpu != NO_CPU)
		leave_clock(t, now);
	if (from) {
		moved = load_of(t);
		bpf_spin_lock(&from->lock);
		from->load -= moved < from->load ? moved : from->load;
		bpf_spin_unlock(&from->lock);
	}

	lead = share_after_sleep(t->lead, now > t->left_at ? now - t->left_at : 0,
				 t->seat.weight, t->left_behind);
	if (t->vm && c->kin[kin_slot(t->vm)])
		lead = share_beside_sibling(lead, host.turn_ns);
	t->seat = (struct seat){ weight, t->weight, t->vm, t->movable };
	t->cpu = cpu;
	t->joined_at = t->used;

	bpf_spin_lock(&c->lock);
	advance(c, now);
	t->vtime = share_join(&c->clock, weight, lead);
	count_seat(c, &t->seat, 1);
	c->load += moved;
	bpf_spin_unlock(&c->lock);
	return 0;
}

/* The part of its CPU that @t is due without a lent weight. */
static __always_inline u32 own_share(const struct cpu *c, const struct thread *t)
{
	u64 all = c->own_weight, own = t->cpu == NO_CPU ? 0 : t->seat.own_weight;

	return share_of(t->weight, all > own ? all - own : 0);
}

/* Brings @t's wants and use up to date, and says whether it is @runnable from now on. */
__apart int set_runnable(struct thread *t, bool runnable, u64 now)
{
	u64 ns, most = (u64)host.turn_ns * RULE_MEMORY;

	if (!t)
		return 0;

	ns = now > t->wants_at ? now - t->wants_at : 0;
	t->wants = share_follow(t->wants, t->runnable ? SHARE_FINE : 0, ns, t->memory);
	if (ns) {
		t->use = share_follow(t->use, t->spent * RULE_ONE / ns * (SHARE_FINE / RULE_ONE),
				      ns, t->memory);
		t->spent = 0;
	}
	t->memory = t->memory + ns < most ? t->memory + ns : most;
	if (t->runnable)
		t->unreported += ns < SHARE_MAX_RUN_NS ? ns : SHARE_MAX_RUN_NS;
	t->wants_at = now;
	t->runnable = runnable;
	return 0;
}

/* Reads again what may have changed about @p. */
static __noinline void renew(struct task_struct *p, struct thread *t, u64 now)
{
	u64 group = (u64)p->sched_task_group;

	set_runnable(t, true, now);
	t->movable = p->nr_cpus_allowed > 1;
	if (now - t->weighed_at < (u64)host.turn_ns * WEIGH_TURNS && group == t->group)
		return;

	t->weighed_at = now;
	t->group = group;
	t->idle = p->policy == SCHED_IDLE;
	t->batch = p->policy == SCHED_BATCH;
	t->limited = false;
	/* sched_ext gives nice 0 the weight 100, which is too coarse for idle priority. */
	t->weight = t->idle ? SHARE_NORMAL * 3 / 1024 : SHARE_NORMAL * (p->scx.weight ?: 1) / 100;
	weigh_in_groups(t, turn_at(now));
	find_vm(p, t);
}

/* @t, which has joined its CPU's clock, runs from now on. */
__apart int start_clock(struct thread *t, u64 now)
{
	u32 turn = turn_at(now), left = turn_left(now);
	struct rule_task task = {};
	struct cpu *c = cpu_joined(t);
	bool contested;

	if (!t || !c)
		return 0;

	bpf_spin_lock(&c->lock);
	advance(c, now);
	c->running_vtime = t->vtime;
	c->running_weight = t->seat.weight;
	task.lead = share_lead(&c->clock, t->vtime, t->seat.weight);
	contested = c->threads > 1;
	bpf_spin_unlock(&c->lock);

	t->running = true;
	t->since = now;
	t->paid_until = now;
	t->share = own_share(c, t);
	if (contested && t->vm) {
		pay_until(t, now + left, turn);
		vote(t, turn, rule_ends_ahead(&task, true,
					      share_of(t->seat.weight,
						       c->clock.weight - t->seat.weight),
					      left, host.turn_ns));
		if (t->vcpu && (t->policy & SCX_CO_START) && t->ran_in != turn &&
		    t->woke_in != turn)
			count_co_start(t, turn);
	}
	t->ran_in = turn;
	return 0;
}

/*
 * Charges @t for its run, if it is running.  Limits are held to the kernel's count of
 * its CPU time, @used, since that is what their cgroups report.
 */
__apart int stop_clock(struct thread *t, u64 used, u64 now)
{
	u32 turn = turn_at(now);
	struct allowance allowance = {};
	struct cpu *c = cpu_joined(t);

	if (!t || !c || !t->running)
		return 0;

	bpf_spin_lock(&c->lock);
	advance(c, now);
	t->vtime = c->running_vtime;
	c->running_weight = 0;
	bpf_spin_unlock(&c->lock);

	if (c->filled_until == FOR_EVER)
		c->filled_until = now + host.turn_ns;
	if (t->limited)
		draw_from_limits(t, used - t->used, now, &allowance);
	t->used = used;
	t->spent += (now > t->since ? now - t->since : 0) * RULE_ONE / t->share;
	if (t->vm)
		pay_until(t, now, turn);
	if (t->voted_in == turn)
		vote(t, turn, false);
	t->running = false;
	t->since = now;
	return 0;
}

/* @t, which has joined @c's clock and is about to run, has preempted a stranger. */
static __always_inline void pay_for_switch(struct cpu *c, struct thread *t)
{
	bpf_spin_lock(&c->lock);
	t->vtime = share_run(&c->clock, t->vtime, t->seat.weight, RULE_SWITCH_NS);
	bpf_spin_unlock(&c->lock);
	if (t->vm)
		t->unpaid += RULE_SWITCH_NS * RULE_ONE / own_share(c, t);
}

#endif /* PVSLICE_SCX_CLOCK_H */
