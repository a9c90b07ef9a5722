/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes threads to the rule, and asks it which runs. */
#ifndef PVSLICE_SCX_ORDER_H
#define PVSLICE_SCX_ORDER_H

#include "clock.h"
#include "timer.h"

/*
 * Describes @t, which has joined a clock and is not running.  Its VM's place is looked
 * up only when it meets a rival.
 *
 * A server that runs at once answers requests one by one, for several times the CPU
 * time of a batch.  So it is held back as it wakes while its bucket is low, which
 * leaves what remains there for its bursts.  That is all that being near a limit means
 * here: we enforce it evenly, so turns do not bring a long stop nearer.
 */
__apart int describe(struct thread *t, u32 pid, u64 now, struct candidate *to)
{
	struct allowance allowance = {};
	u32 turn = turn_at(now);
	struct rule_task *task;
	struct cpu *c = cpu_joined(t);
	bool woke;

	if (!t || !c || !to)
		return 0;

	woke = t->woke_in == turn;
	if (t->limited)
		draw_from_limits(t, 0, now, &allowance);

	*to = (struct candidate){ .vtime = t->vtime, .pid = pid, .idle = t->idle };
	to->described_at = now;
	task = &to->rule;
	task->awake = t->used - t->woke_at;
	task->lead = share_lead(&c->clock, t->vtime, t->seat.weight);
	task->vm = t->vm;
	task->wants = wants_of(t);
	/* A new task counts as busy until it sleeps, or short ones would always come first. */
	task->use = t->woke_in ? t->use / (SHARE_FINE / RULE_FULL_USE) : task->wants * RULE_MEMORY;
	task->running = t->ran_in == turn;
	to->limited = allowance.low_until > now || allowance.empty_until > now;
	t->at_limit &= to->limited;
	task->near_limit = to->limited && !allowance.reopened && woke && !t->ran_in;
	task->held = t->yielded || task->near_limit;
	task->barred = t->idle || t->yielded || (woke && t->batch) ||
		       !(t->policy & (woke ? SCX_WAKE_BOOST : SCX_CO_START));
	if (task->lead <= RULE_LEAD(host.turn_ns))
		t->admitted_in = turn;
	task->admitted = t->admitted_in == turn;

	if (task->near_limit && allowance.low_until - now < turn_left(now))
		decide_by(t->cpu, allowance.low_until, now);
	return 0;
}

/* Does the admitted @a run in place of @b? */
__apart bool passes(const struct candidate *a, const struct candidate *b)
{
	return a && b && (b->idle || b->rule.held || rule_before(&a->rule, &b->rule));
}

/* The same, where @b would otherwise have @cpu.  If @a only defers, @cpu soon decides again. */
__apart bool displaces(u32 cpu, const struct candidate *a, const struct candidate *b, u64 now)
{
	if (!a || !b || !passes(a, b))
		return false;
	if (b->idle || b->rule.held || !rule_defers(&a->rule, &b->rule, host.turn_ns))
		return true;

	decide_by(cpu, now + rule_deferred_ns(turn_left(now), host.turn_ns), now);
	return false;
}

/* Does @t, which has just been described as @waker, preempt the thread that has @cpu? */
static __always_inline bool preempts(struct cpu *c, u32 cpu, const struct thread *t,
				     struct candidate *waker, u64 now)
{
	if (c->first.idle && !t->idle)
		return true;
	if (t->idle || t->batch || (now < c->borrowed_until && !rule_light(&waker->rule)))
		return false;

	c->first.rule.awake += now - c->first.described_at;
	c->first.described_at = now;
	if (share_preempts_kin(&waker->rule, &c->first.rule, host.turn_ns))
		return true;
	if (!rule_admits(&waker->rule, host.turn_ns))
		return false;

	look_up_place(&waker->rule, turn_at(now));
	look_up_place(&c->first.rule, turn_at(now));
	return displaces(cpu, waker, &c->first, now);
}

/* Counts @t, which waits for @cpu or has just had it, in the present decision. */
__apart int consider(u32 cpu, struct thread *t, u32 pid, u64 now)
{
	struct candidate next = {};
	struct cpu *c = cpu_of(cpu);
	u32 share;

	if (!c || !t)
		return 0;

	describe(t, pid, now, &next);
	look_up_place(&next.rule, turn_at(now));
	if (t->vm) {
		share = share_of(t->seat.weight, c->clock.weight - t->seat.weight);
		vote(t, turn_at(now),
		     rule_ends_ahead(&next.rule, false, share, turn_left(now), host.turn_ns));
	}

	if (!c->fair.pid || (next.rule.held != c->fair.rule.held ? c->fair.rule.held :
			     (s64)(next.vtime - c->fair.vtime) < 0))
		c->fair = next;
	if (rule_admits(&next.rule, host.turn_ns) && (!c->best.pid || passes(&next, &c->best)))
		c->best = next;
	return 0;
}

/* The thread that runs, of those that have been considered; zero if there were none. */
static __always_inline u32 conclude(struct cpu *c, u32 cpu, u64 now)
{
	return c->best.pid && displaces(cpu, &c->best, &c->fair, now) ? c->best.pid : c->fair.pid;
}

/* May @t's idle siblings lend it weight against @other?  Returns -1 if that is no rival. */
__apart int lends_against(const struct rule_task *t, struct rule_task *other, u32 share, u32 turn)
{
	struct rule_task pair[2];

	if (!t || !other || other->vm == t->vm || rule_light(other))
		return -1;

	look_up_place(other, turn);
	pair[0] = *t;
	pair[1] = *other;
	return rule_lends(pair, 2, 0, share, host.turn_ns);
}

/*
 * Do @t's idle siblings lend it their weight on @cpu?  Where a cgroup's weight counts
 * only once, its running threads have all of it anyway.
 */
__apart bool is_lent(const struct thread *t, u32 cpu, u64 now)
{
	struct rule_task self = {}, other = {};
	u32 turn = turn_at(now), share;
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;
	struct thread *rival;
	int verdict = -1, next;

	if (!t || !c || !t->vm || t->idle || !(t->policy & SCX_WAKE_BOOST) ||
	    settings.weight_mode == SCX_WEIGHT_ONCE || c->threads > RULE_MAX_TASKS)
		return false;

	self.vm = t->vm;
	self.awake = t->used - t->woke_at;
	look_up_place(&self, turn);
	share = own_share(c, t);
	if (c->first.pid) {
		other = c->first.rule;
		verdict = lends_against(&self, &other, share, turn);
	}
	if (!verdict || !scx_bpf_dsq_nr_queued(WAITING(cpu)))
		return verdict > 0;

	for_each_queued(p, it, WAITING(cpu)) {
		rival = thread_of(p);
		if (!rival)
			continue;
		other.vm = rival->vm;
		other.wants = wants_of(rival);
		next = lends_against(&self, &other, share, turn);
		if (!next)
			return false;
		if (next > 0)
			verdict = 1;
	}
	return verdict > 0;
}

#endif /* PVSLICE_SCX_ORDER_H */
