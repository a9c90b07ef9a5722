// SPDX-License-Identifier: GPL-2.0-only
/*
 * Applies the rule of slice_rule.h to the fair class.  Included by fair.c.
 *
 * Only a pick that the fair class has made is replaced, so never that of a higher
 * class.  All time is charged to the task that ran.
 *
 * __slice_pick() decides, and __slice_switch() acts on what is really run:
 *
 *	fair class's choice --> the rule --> a borrowed run --> a grant --> next
 *
 * A task has one of three states in each turn:
 *
 *	                 (1)                        (2)
 *	  not admitted -------> admitted, waiting <-----> admitted, running
 *	       ^                        |                        |
 *	       +---------- (3) ---------+------------------------+
 *
 * (1) At any pick, if its lead is small.  Until then it runs only as the fair
 *     class's own choice.
 * (2) At any pick, by the order.  There is a pick when a task arrives or leaves.
 * (3) The turn ends, which a timer makes a pick on every CPU that is contested.
 *     A lead therefore never exceeds RULE_LEAD() by more than one turn.
 *
 * A VM's place in the order is fixed by the first CPU that needs it in a turn:
 *
 *	  turn n                                    turn n + 1
 *	  threads add to @spent and @votes  ---->   @place = { use, ahead }
 *
 * That CPU must not depend on what the others have yet to report.  So a thread
 * that is given a contested CPU reports at once for the whole rest of the turn,
 * and corrects that if it stops sooner.
 */
#include <linux/debugfs.h>
#include <linux/hash.h>
#include <linux/sched/slice.h>

#include "slice_fair.h"
#include "slice_rule.h"

#define CREATE_TRACE_POINTS
#include <trace/events/sched_slice.h>
#undef CREATE_TRACE_POINTS

/* The mechanisms that make up the rule. */
#define SLICE_RULE	(SCHED_SLICE_WAKE_BOOST | SCHED_SLICE_CO_START)

/**
 * struct slice_turn - the turn, as one CPU last saw it
 * @number: counts from the clock's zero
 * @ns: its length, which is the base slice
 * @now: when the CPU looked
 * @ends: when the next begins
 */
struct slice_turn {
	u32	number;
	u32	ns;
	ktime_t	now;
	ktime_t	ends;
};

/**
 * struct slice_decision - what a pick leaves for the switch that follows it
 * @due: when the CPU must pick again, or zero
 * @poller: the chosen task, if it may poll; it is only compared
 * @share: the chosen task's share of the CPU, if @contested
 * @contested: the rule had tasks to compare
 * @passing: the chosen task is not the fair class's choice
 * @yielded: the current task has called sched_yield(), so that choice stands
 * @leaving: it has given the CPU up in some way, and gets no grant
 */
struct slice_decision {
	ktime_t			due;
	struct task_struct	*poller;
	u32			share;
	bool			contested;
	bool			passing;
	bool			yielded;
	bool			leaving;
};

/**
 * struct slice_rq - one CPU's state, under its rq lock
 * @timer: asks for a pick
 * @cpu: the CPU; a waker can start the timer on another
 * @armed: when the timer fires, or zero
 * @due: when a pick is needed, or zero; the timer is left running if so
 * @turn: see above
 * @decision: likewise
 * @ran_in: the last turn in which the rule gave the CPU to a task
 * @may_poll: the current task may poll, though others wait
 * @payer: the current task, if its time counts as its VM's use
 * @payer_share: its share of the CPU
 * @paid_until: up to when that time has been counted
 */
struct slice_rq {
	struct hrtimer		timer;
	int			cpu;
	ktime_t			armed;
	ktime_t			due;
	struct slice_turn	turn;
	struct slice_decision	decision;
	u32			ran_in;
	bool			may_poll;
	struct task_struct	*payer;
	u32			payer_share;
	ktime_t			paid_until;
};

static DEFINE_PER_CPU(struct slice_rq, slice_rqs);

static struct slice_rq *slice_rq_of(struct rq *rq)
{
	return per_cpu_ptr(&slice_rqs, cpu_of(rq));
}

static struct sched_slice_group *slice_group(struct task_struct *p)
{
	return &p->signal->slice;
}

/* The mechanisms that @p gets.  A BPF scheduler does not ask slice_pick(). */
static unsigned int slice_policy(struct task_struct *p)
{
	return scx_enabled() ? 0 : READ_ONCE(slice_group(p)->policy);
}

static bool slice_ruled(struct task_struct *p)
{
	return slice_policy(p) & SLICE_RULE;
}

static void slice_event(struct task_struct *p, enum sched_slice_event event)
{
	struct sched_slice_client *client = READ_ONCE(p->slice.client);

	if (client)
		client->event(client, event);
}

/* Is @p queued in the fair class, and could it run now? */
static bool slice_runnable(struct task_struct *p)
{
	return p->sched_class == &fair_sched_class && task_on_rq_queued(p) &&
	       p->se.on_rq && !p->se.sched_delayed && !slice_blocked(p);
}

/* May @p ever run when the fair class would rather run another? */
static bool slice_may_pass(struct task_struct *p)
{
	struct sched_entity *se = &p->se;

	/* A timer that fires on the next tick bounds nothing. */
	if (hrtimer_resolution >= NSEC_PER_USEC)
		return false;

	for_each_sched_entity(se) {
		if (se_is_idle(se))
			return false;
	}
	return !slice_out_of_quota(p);
}

/* Reads the clock.  Turns need no signal between CPUs, since they come from it alone. */
static const struct slice_turn *slice_look(struct rq *rq)
{
	struct slice_turn *turn = &slice_rq_of(rq)->turn;
	u32 into;

	turn->now = ktime_get();
	if (turn->now >= turn->ends) {
		/* The limits of a slice that sched_setattr() accepts. */
		turn->ns = clamp_t(u32, READ_ONCE(sysctl_sched_base_slice),
				   NSEC_PER_MSEC / 10, NSEC_PER_MSEC * 100);
		turn->number = div_u64_rem(turn->now, turn->ns, &into);
		turn->ends = turn->now - into + turn->ns;
	}
	return turn;
}

static void slice_pick_by(struct rq *rq, ktime_t when)
{
	struct slice_decision *decision = &slice_rq_of(rq)->decision;

	if (!decision->due || when < decision->due)
		decision->due = when;
}

/* The length of a borrowed run or a grant.  For testing, one in four is too short to be of use. */
static inline u64 slice_bias_ns(u64 ns)
{
	return IS_ENABLED(CONFIG_SCHED_SLICE_DEBUG) && !hash_64(sched_clock(), 2) ? ns >> 6 : ns;
}

#include "slice_use.c"
#include "slice_order.c"

#ifdef CONFIG_SCHED_SLICE_SPREAD
#include "slice_spread.c"
#else
static inline void slice_spread(struct task_struct *p) { }
static struct task_struct *slice_stacked_thread(struct rq *rq) { return NULL; }
#endif

#ifdef CONFIG_SCHED_SLICE_BORROW
#include "slice_borrow.c"
#else
static struct task_struct *slice_borrower(struct rq *rq) { return NULL; }
static struct task_struct *slice_borrow_pick(struct rq *rq, struct task_struct *p) { return p; }
static bool slice_borrow_switch(struct rq *rq, struct task_struct *next) { return false; }
static void slice_borrow_end(struct rq *rq) { }
#endif

#ifdef CONFIG_SCHED_SLICE_GRANT
#include "slice_grant.c"
#else
static struct task_struct *slice_grantee(struct rq *rq) { return NULL; }
static bool slice_grant_keeps_cpu(struct rq *rq, bool contested) { return false; }
static void slice_grant_switch(struct rq *rq, struct task_struct *next) { }
#endif

#include "slice_policy.c"

static struct task_struct *slice_decide(struct rq *rq, struct task_struct *fair)
{
	return slice_borrow_pick(rq, slice_order(rq, fair));
}

/* Called with the fair class's choice.  Returns the task to run. */
struct task_struct *__slice_pick(struct rq *rq, struct task_struct *fair)
{
	struct task_struct *next = slice_decide(rq, fair);

	return slice_grant_keeps_cpu(rq, next != current) ? current : next;
}

#ifdef CONFIG_SCHED_SLICE_CORE
#include "slice_core.c"
#endif

/* Tells @p's client why @p has a contested CPU. */
static void slice_count_run(struct rq *rq, struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);
	struct slice_rq *sr = slice_rq_of(rq);
	u32 turn = sr->turn.number;

	if (p->slice.woken && !p->slice.refused && (slice_policy(p) & SCHED_SLICE_WAKE_BOOST)) {
		if (!p->slice.vcpu)
			atomic_inc(&group->io_boosts);
		slice_event(p, SCHED_SLICE_BOOSTED);
	} else if (sr->ran_in != turn && p->slice.vcpu &&
		   (slice_policy(p) & SCHED_SLICE_CO_START)) {
		slice_event(p, xchg(&group->began_in, turn) == turn ? SCHED_SLICE_TURN_JOINED :
								      SCHED_SLICE_TURN_BEGUN);
	}
	sr->ran_in = turn;
}

static void slice_set_timer(struct slice_rq *sr, ktime_t due)
{
	sr->due = due;
	if (due && due != sr->armed) {
		sr->armed = due;
		hrtimer_start(&sr->timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
	}
}

/* Called on this CPU after every pick of any class, also if @next is @prev. */
void __slice_switch(struct rq *rq, struct task_struct *prev, struct task_struct *next)
{
	struct slice_rq *sr = slice_rq_of(rq);
	struct slice_decision *decision = &sr->decision;
	bool fair = next->sched_class == &fair_sched_class;
	bool sooner = next->slice.woken && (decision->passing || slice_ruled(next));
	bool borrows = slice_borrow_switch(rq, next);

	slice_grant_switch(rq, next);
	decision->contested &= fair;
	if (decision->contested)
		slice_count_run(rq, next);

	/* Whoever causes a switch pays for the one that will undo it. */
	if (fair && (borrows || (sooner && decision->contested)) && slice_runnable(prev) &&
	    !same_thread_group(prev, next))
		slice_pay_for_switch(rq, next);
	slice_change_payer(rq, fair && slice_ruled(next) ? next : NULL);

	WRITE_ONCE(sr->may_poll, decision->poller == next && !borrows);
	next->slice.woken = false;
	slice_set_timer(sr, decision->due);
	*decision = (struct slice_decision){};
}

static enum hrtimer_restart slice_timer_fn(struct hrtimer *timer)
{
	struct slice_rq *sr = container_of(timer, struct slice_rq, timer);
	struct rq *rq = cpu_rq(sr->cpu);
	struct task_struct *stacked = NULL;

	guard(rcu)();
	scoped_guard(rq_lock, rq) {
		sr->armed = 0;
		if (sr->due) {
			/* Having passed others is no claim to the rest of a slice. */
			if (slice_donor(rq) == slice_borrower(rq) ||
			    slice_donor(rq) == slice_grantee(rq))
				slice_unprotect(slice_donor(rq));
			resched_curr(rq);
			stacked = slice_stacked_thread(rq);
		}
	}
	if (stacked)
		slice_spread(stacked);
	return HRTIMER_NORESTART;
}

void __slice_enqueue(struct rq *rq, struct task_struct *p, int flags)
{
	if (!(flags & (ENQUEUE_WAKEUP | ENQUEUE_DELAYED)))
		return;

	/* It has kept its old place on the list, where a pick might not find it. */
	if (p->se.sched_delayed && p->se.on_rq)
		list_move(&p->se.group_node, &rq->cfs_tasks);

	p->slice.woken = true;
	p->slice.refused = false;
	p->slice.woke_at = p->se.sum_exec_runtime;
	if (rq->nr_running && (slice_ruled(p) || p->policy != SCHED_NORMAL))
		p->slice.woke_in = slice_look(rq)->number;
}

/*
 * @p has joined the fair task that is running on @rq.  A task that is not picked
 * cannot wake again, so it costs the running one a single interruption.
 */
void __slice_arrive(struct rq *rq, struct task_struct *p)
{
	struct task_struct *curr = slice_donor(rq);
	struct slice_rq *sr = slice_rq_of(rq);
	ktime_t until;

	if (p == curr || (rq->nr_running == 2 && same_thread_group(p, curr)) ||
	    !(slice_ruled(p) || slice_ruled(curr) || slice_borrower(rq)))
		return;

	until = p->slice.woken ? slice_left_until(rq, p) : 0;
	if (!until) {
		resched_curr(rq);
		return;
	}
	slice_refuse(p);
	WRITE_ONCE(sr->may_poll, false);
	if (!sr->due || until < sr->due)
		slice_set_timer(sr, until);
}

void __slice_dequeue(struct rq *rq, struct task_struct *p)
{
	slice_vote(rq, p, false);
	if (p == slice_borrower(rq))
		slice_borrow_end(rq);
}

void __slice_yield(struct rq *rq)
{
	struct slice_decision *decision = &slice_rq_of(rq)->decision;

	decision->yielded = true;
	decision->leaving = true;
	slice_donor(rq)->slice.admitted_in = 0;
	if (slice_donor(rq) == slice_borrower(rq))
		slice_borrow_end(rq);
}

void __init slice_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct slice_rq *sr = per_cpu_ptr(&slice_rqs, cpu);

		sr->cpu = cpu;
		hrtimer_setup(&sr->timer, slice_timer_fn, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
}

/**
 * sched_slice_attach - name who speaks for the current task
 * @client: valid until the next call, or NULL for nobody
 */
void sched_slice_attach(struct sched_slice_client *client)
{
	WRITE_ONCE(current->slice.vcpu, true);
	/* Pairs with the core lock, under which a core-wide pick reads it. */
	smp_store_mb(current->slice.client, client);

	/* Another CPU of the core may still be telling the old one something. */
	if (!client && sched_core_enabled(task_rq(current))) {
		struct rq_flags rf;

		rq_unlock_irq(this_rq_lock_irq(&rf), &rf);
	}
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_attach);

/**
 * sched_slice_take_boosts - count the boosts of the threads that are not vCPUs
 * @p: a thread of the process
 *
 * Return: those of the process since the last call.
 */
unsigned int sched_slice_take_boosts(struct task_struct *p)
{
	atomic_t *boosts = &slice_group(p)->io_boosts;

	return atomic_read(boosts) ? atomic_xchg(boosts, 0) : 0;
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_take_boosts);

/**
 * sched_slice_may_poll - may the current task go on polling, though others want its CPU?
 * @polled_ns: for how long it has polled
 * @last_ns: for how long its previous wait lasted, until it ran again
 *
 * That time is charged to the task, like any other.  For the rest, the rule takes the
 * poll for the sleep that it replaces.
 */
bool sched_slice_may_poll(u64 polled_ns, u64 last_ns)
{
	if (!slice_used() || !this_cpu_read(slice_rqs.may_poll) || need_resched() ||
	    !rule_poll_pays(polled_ns, last_ns))
		return false;

	WRITE_ONCE(current->slice.woke_at, READ_ONCE(current->se.sum_exec_runtime));
	return true;
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_may_poll);
