// SPDX-License-Identifier: GPL-2.0-only
/*
 * Borrowed runs: a task that another is waiting for runs briefly, whatever the
 * order says, if its lead is less than a turn.  Included by slice.c.
 *
 * A waiter that gives its own CPU away can give only the claim that it has.  Two
 * that share a CPU would otherwise hand it to and fro, and spend their share while
 * the rest of their VM waits for its turn.
 */
#include <linux/sched/slice_borrow.h>

/**
 * struct borrow_rq - the one request that a CPU holds, under its rq lock
 * @task: who is waited for, or NULL; it is queued on this CPU
 * @ns: the length of its run
 * @ends: when that is over, or zero until it has begun
 * @claim: until when it may pass another VM; zero until a run for another CPU has begun
 */
struct borrow_rq {
	struct task_struct	*task;
	u64			ns;
	ktime_t			ends;
	ktime_t			claim;
};

static DEFINE_PER_CPU(struct borrow_rq, borrow_rqs);

static struct borrow_rq *borrow_rq_of(struct rq *rq)
{
	return per_cpu_ptr(&borrow_rqs, cpu_of(rq));
}

static struct task_struct *slice_borrower(struct rq *rq)
{
	return borrow_rq_of(rq)->task;
}

static void slice_borrow_end(struct rq *rq)
{
	borrow_rq_of(rq)->task = NULL;
}

static bool borrow_allowed(struct task_struct *p)
{
	return (slice_policy(p) & SCHED_SLICE_YIELD) && slice_runnable(p) && slice_may_pass(p);
}

static bool borrow_affordable(struct rq *rq, struct task_struct *p)
{
	slice_charge(rq);
	return slice_lead(rq, p) <= slice_look(rq)->ns;
}

/* The claim of @p's VM, while it has the CPU without borrowing it. */
static ktime_t borrow_own_claim(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = slice_look(rq);
	ktime_t claim = turn->now + SCHED_SLICE_MAX_BORROW_NS;

	return slice_policy(p) & SCHED_SLICE_CO_START ? min(claim, turn->ends) : claim;
}

/* Returns the task to run, where @next would run without any request. */
static struct task_struct *slice_borrow_pick(struct rq *rq, struct task_struct *next)
{
	struct borrow_rq *borrow = borrow_rq_of(rq);
	struct task_struct *p = borrow->task;
	ktime_t now;
	u64 ran;

	if (likely(!p))
		return next;

	if (!borrow_allowed(p) ||
	    (borrow->ends ? ktime_get() >= borrow->ends : !borrow_affordable(rq, p))) {
		slice_borrow_end(rq);
		return next;
	}

	if (same_thread_group(p, next)) {
		if (borrow->claim)
			borrow->claim = max(borrow->claim, borrow_own_claim(rq, p));
		return p;
	}

	now = ktime_get();
	if (borrow->claim && now >= borrow->claim) {
		slice_borrow_end(rq);
		return next;
	}

	/* Another's wake-up is answered first, if that takes no longer than the run would. */
	ran = slice_awake(next);
	if (ran < borrow->ns) {
		slice_pick_by(rq, now + borrow->ns - ran);
		return next;
	}

	if (borrow->claim)
		slice_pick_by(rq, borrow->claim);
	return p;
}

/* Returns true if @next is beginning a borrowed run. */
static bool slice_borrow_switch(struct rq *rq, struct task_struct *next)
{
	struct borrow_rq *borrow = borrow_rq_of(rq);
	bool begins = !borrow->ends;

	if (likely(!borrow->task))
		return false;

	if (next != borrow->task) {
		if (!begins)
			slice_borrow_end(rq);
		return false;
	}

	if (begins) {
		ktime_t now = ktime_get();

		borrow->ends = now + slice_bias_ns(borrow->ns);
		borrow->claim = borrow->claim ?: now + SCHED_SLICE_MAX_BORROW_NS;
		slice_event(next, SCHED_SLICE_BORROWED);
	}
	slice_pick_by(rq, borrow->ends);
	return begins;
}

/* Does another vCPU of @p's VM want @rq too? */
static bool borrow_is_stacked(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	int searched = 0;

	list_for_each_entry(other, &rq->cfs_tasks, se.group_node) {
		if (other != p && same_thread_group(p, other) && other->slice.vcpu &&
		    !other->se.sched_delayed)
			return true;
		if (++searched == RULE_MAX_TASKS)
			break;
	}
	return false;
}

static enum sched_slice_borrow borrow_queued(struct task_struct *p, u64 ns, unsigned int flags)
{
	CLASS(task_rq_lock, locked)(p);
	struct rq *rq = locked.rq;
	struct borrow_rq *borrow = borrow_rq_of(rq);
	bool local = task_current(rq, current), affordable;
	ktime_t claim = 0;

	if (!task_is_runnable(p) || task_on_cpu(rq, p) || slice_donor(rq) == p)
		return SCHED_BORROW_NEEDLESS;
	if (!borrow_allowed(p))
		return SCHED_BORROW_REFUSED;

	update_rq_clock(rq);
	affordable = borrow_affordable(rq, p);
	/*
	 * A VM that is ahead sits the turn out on every CPU.  Its threads would otherwise
	 * borrow at different times, as each could afford it, and never get a turn together.
	 */
	if (!local && (slice_policy(p) & SCHED_SLICE_CO_START) &&
	    (!affordable || (slice_place(slice_group(p), slice_look(rq)->number) & PLACE_AHEAD)))
		return SCHED_BORROW_DEFERRED;
	if (!affordable)
		return SCHED_BORROW_REFUSED;

	/* A waiter's own borrowed run is of no further use to it. */
	if (borrow->task == current) {
		claim = borrow->claim;
		slice_borrow_end(rq);
	} else if (local) {
		claim = borrow_own_claim(rq, p);
	}
	if (borrow->task && borrow->task != p)
		return SCHED_BORROW_DEFERRED;

	/* The other vCPU cannot go on until this one stops, and may owe an answer too. */
	if ((flags & SCHED_BORROW_ANSWER) && borrow_is_stacked(rq, p))
		ns = SCHED_SLICE_ANSWER_NS;
	*borrow = (struct borrow_rq){ .task = p, .ns = ns, .claim = claim };

	/* Preempted on its way to sleep, the caller would stay runnable. */
	if (local && (flags & SCHED_BORROW_SLEEPING))
		return SCHED_BORROW_ACCEPTED;

	if (local)
		slice_rq_of(rq)->decision.leaving = true;
	if (!sched_class_above(slice_donor(rq)->sched_class, &fair_sched_class))
		resched_curr(rq);
	return SCHED_BORROW_ACCEPTED;
}

/**
 * sched_slice_may_borrow - should the current task ask for those that it waits for?
 *
 * Not if it is near its CPU limit, which a waiter that keeps its CPU would spend.
 */
bool sched_slice_may_borrow(void)
{
	ktime_t until;

	if (!(slice_policy(current) & SCHED_SLICE_YIELD))
		return false;

	guard(rcu)();
	until = slice_paced_until(current);
	return !until || until <= ktime_get() + sysctl_sched_base_slice;
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_may_borrow);

/**
 * sched_slice_borrow - ask for a task that the caller is waiting for to be run
 * @p: the task, on any CPU and in any cgroup
 * @ns: for how long
 * @flags: SCHED_BORROW_ANSWER and SCHED_BORROW_SLEEPING
 *
 * The caller gives way if they share a CPU.  Unlike yield_to(), this forfeits none
 * of its share, whatever the outcome.  If @p shares its CPU with another thread of
 * its process, it may be moved first.
 */
enum sched_slice_borrow sched_slice_borrow(struct task_struct *p, u64 ns, unsigned int flags)
{
	/* Looked at again under the lock, which this only spares. */
	if (!READ_ONCE(p->on_rq) || data_race(p->se.sched_delayed) || READ_ONCE(p->on_cpu))
		return SCHED_BORROW_NEEDLESS;

	slice_spread(p);
	return borrow_queued(p, min(ns, SCHED_SLICE_MAX_BORROW_NS), flags);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_borrow);
