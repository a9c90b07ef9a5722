// SPDX-License-Identifier: GPL-2.0-only
/*
 * Short, bounded biases of the fair class's pick.  Included by fair.c.
 *
 * A task that others are waiting for, such as a vCPU, can get
 *
 *  - a grant: it is not preempted yet, so that it can leave a critical section;
 *  - a borrowed run: it is picked ahead of its turn.
 *
 * Both only replace a pick that the fair class has made while nothing of a
 * higher class is runnable.  A pinned hard timer ends them, and the time is
 * charged to the task that ran, as any other time is.
 *
 * A bias ignores eligibility, so the charge alone does not keep shares fair.
 * Two limits do:
 *
 *  - Lag.  No task borrows once it is a base slice ahead of its share, and a
 *    grant follows only a borrowed run or a pick that the task was eligible
 *    for.  This is what makes weights hold.
 *  - Debt.  Lag can be lost by sleeping or by moving to an empty runqueue, so
 *    time run on a bias while ineligible is also kept as a debt, which only
 *    waiting for a CPU repays.
 */
#include <linux/hash.h>
#include <linux/sched/slice.h>

#include "slice_fair.h"

/* Grants that may expire in a row before requests are refused. */
#define SLICE_FREE_OVERRUNS	3
/* At worst, one request in 2^this + 1 is granted. */
#define SLICE_MAX_BACKOFF	6
/* A task is not displaced until it has run this long since it woke. */
#define SLICE_WAKE_GUARD_NS	(100 * NSEC_PER_USEC)
/* Nothing is borrowed on a CPU that higher classes use this much of: 0.4%. */
#define SLICE_URGENT_UTIL	(SCHED_CAPACITY_SCALE / 256)

enum slice_bias { SLICE_NONE, SLICE_GRANT, SLICE_BORROW };

/**
 * struct slice_rq - one CPU's state, under its rq lock
 * @timer: asks for a new pick
 * @cpu: the CPU; the timer can fire elsewhere after hotplug
 * @bias: what @biased is running on
 * @biased: the current task, or the one just picked; valid while @bias is set
 * @expires: when that ends; never moved
 * @start: the task's sum_exec_runtime when it began
 * @wanted: a queued task that is to get a borrowed run
 * @wanted_ns: for how long
 * @yielded: the current task has given the CPU up, and gets no grant before
 *	the next pick
 */
struct slice_rq {
	struct hrtimer		timer;
	int			cpu;
	enum slice_bias		bias;
	struct task_struct	*biased;
	ktime_t			expires;
	u64			start;
	struct task_struct	*wanted;
	u64			wanted_ns;
	bool			yielded;
};

static DEFINE_PER_CPU(struct slice_rq, slice_rqs);

static struct slice_rq *slice_rq_of(struct rq *rq)
{
	return per_cpu_ptr(&slice_rqs, cpu_of(rq));
}

/* How far ahead of its share a task may get, and how much it may owe. */
static u64 slice_limit(void)
{
	return sysctl_sched_base_slice;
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

static bool slice_policy_allows(struct task_struct *p)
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

/* Takes the time that @p has waited since the last call off its debt. */
static u64 slice_repay(struct rq *rq, struct task_struct *p)
{
	struct sched_slice *account = &p->slice;
	u64 waited = p->sched_info.run_delay;

	if (p->sched_info.last_queued)
		waited += rq_clock(rq) - p->sched_info.last_queued;

	if (waited > account->repaid_until) {
		account->debt -= min(account->debt, waited - account->repaid_until);
		account->repaid_until = waited;
	}
	return account->debt;
}

static bool slice_may_borrow(struct rq *rq, struct task_struct *p)
{
	struct sched_slice *account = &p->slice;
	u64 debt = slice_repay(rq, p);

	if (!slice_policy_allows(p))
		return false;

	/*
	 * Waiting for all of it, rather than for the next few microseconds,
	 * leaves the other tasks whole slices.
	 */
	if (debt >= slice_limit() || slice_ahead_by(rq, p, slice_limit()))
		account->exhausted = true;
	else if (!debt && slice_eligible(rq, p))
		account->exhausted = false;

	return !account->exhausted;
}

static enum hrtimer_restart slice_timer_fn(struct hrtimer *timer)
{
	struct slice_rq *sr = container_of(timer, struct slice_rq, timer);
	struct rq *rq = cpu_rq(sr->cpu);

	guard(rq_lock)(rq);
	/* Being picked on a bias is no claim to the rest of a slice. */
	if (sr->bias)
		slice_unprotect(sr->biased);
	resched_curr(rq);
	return HRTIMER_NORESTART;
}

static void slice_arm(struct slice_rq *sr, u64 ns)
{
	sr->expires = ktime_add_ns(ktime_get(), ns);
	hrtimer_start(&sr->timer, sr->expires, HRTIMER_MODE_ABS_PINNED_HARD);
}

static void slice_begin(struct slice_rq *sr, struct task_struct *p,
			enum slice_bias bias, u64 ns)
{
	/* One in four, chosen by the clock, ends before it can be of use. */
	if (IS_ENABLED(CONFIG_SCHED_SLICE_DEBUG) && !hash_64(sched_clock(), 2))
		ns >>= 6;

	sr->bias = bias;
	sr->biased = p;
	sr->start = p->se.sum_exec_runtime;
	slice_arm(sr, ns);
}

/* Ends the current task's bias; @event says why, if it was a grant. */
static void slice_end(struct rq *rq, struct task_struct *p,
		      enum sched_slice_event event)
{
	struct slice_rq *sr = slice_rq_of(rq);
	struct sched_slice *account = &p->slice;

	hrtimer_try_to_cancel(&sr->timer);

	slice_repay(rq, p);
	if (!slice_eligible(rq, p))
		account->debt += p->se.sum_exec_runtime - sr->start;

	if (sr->bias == SLICE_GRANT) {
		if (event == SCHED_SLICE_RETURNED) {
			account->overruns = 0;
		} else if (event == SCHED_SLICE_EXPIRED) {
			if (account->overruns < SLICE_FREE_OVERRUNS + SLICE_MAX_BACKOFF)
				account->overruns++;
			if (account->overruns > SLICE_FREE_OVERRUNS)
				account->refusals = 1 << (account->overruns -
							  SLICE_FREE_OVERRUNS);
		}
		slice_event(p, event);
	}
	sr->bias = SLICE_NONE;
}

static bool slice_grant(struct rq *rq, struct task_struct *p)
{
	struct sched_slice_client *client = READ_ONCE(p->slice.client);
	u64 ns = client ? client->request(client) : 0;
	enum sched_slice_event event = SCHED_SLICE_GRANTED;

	if (!ns)
		return false;

	/* Borrowing stops at the limit; the room above it is kept for grants. */
	if (!slice_policy_allows(p)) {
		event = SCHED_SLICE_REFUSED_POLICY;
	} else if (p->slice.refusals) {
		p->slice.refusals--;
		event = SCHED_SLICE_REFUSED_BACKOFF;
	} else if (slice_repay(rq, p) >= slice_limit() + 2 * SCHED_SLICE_MAX_BORROW_NS) {
		event = SCHED_SLICE_REFUSED_DEBT;
	} else {
		slice_begin(slice_rq_of(rq), p, SLICE_GRANT,
			    min(ns, SCHED_SLICE_MAX_GRANT_NS));
	}
	client->event(client, event);
	return event == SCHED_SLICE_GRANTED;
}

/*
 * A task that has just woken is not displaced until it has run for a moment,
 * so that a wake-up waits for one bias at most.  Returns what is left of that.
 */
static u64 slice_wake_guard(struct task_struct *p)
{
	u64 ran = p->se.sum_exec_runtime - p->slice.woke_at;

	return ran < SLICE_WAKE_GUARD_NS ? SLICE_WAKE_GUARD_NS - ran : 0;
}

/*
 * Does @prev, which is on a bias, keep the CPU?  If not the bias is ended, and
 * @may_ask is cleared unless a grant may follow it.
 */
static bool slice_continues(struct rq *rq, struct task_struct *prev, bool *may_ask)
{
	struct slice_rq *sr = slice_rq_of(rq);
	bool expired = !ktime_before(ktime_get(), sr->expires);

	if (*may_ask && !expired && slice_policy_allows(prev))
		return true;

	if (sr->bias == SLICE_GRANT)
		*may_ask = false;
	slice_end(rq, prev, expired ? SCHED_SLICE_EXPIRED : SCHED_SLICE_REVOKED);
	return false;
}

/*
 * Who is to run in place of @natural, if anyone has asked?  A request that has
 * to wait for @natural's wake guard is kept, and the timer brings us back.
 */
static struct task_struct *slice_next(struct rq *rq, struct task_struct *natural,
				      bool natural_yielded)
{
	struct slice_rq *sr = slice_rq_of(rq);
	u64 guard;

	/* It got the CPU by way of the slow path. */
	if (slice_donor(rq) == sr->wanted)
		sr->wanted = NULL;

	if (!sr->wanted || sr->wanted == natural)
		return natural;

	if (!slice_may_borrow(rq, sr->wanted)) {
		sr->wanted = NULL;
		return natural;
	}

	guard = natural_yielded ? 0 : slice_wake_guard(natural);
	if (guard) {
		slice_arm(sr, guard);
		return natural;
	}
	return sr->wanted;
}

/* The slow half of slice_pick(). */
static struct task_struct *slice_override(struct rq *rq, struct task_struct *natural)
{
	struct slice_rq *sr = slice_rq_of(rq);
	struct task_struct *prev = slice_donor(rq), *next;
	bool yielded = sr->yielded;
	bool may_ask = !yielded && task_current(rq, prev) && slice_runnable(prev);

	sr->yielded = false;
	slice_charge(rq);

	if (sr->bias && slice_continues(rq, prev, &may_ask))
		return prev;

	next = slice_next(rq, natural, yielded && natural == prev);
	if (next == prev || (may_ask && slice_grant(rq, prev)))
		return prev;

	if (next == sr->wanted) {
		sr->wanted = NULL;
		if (next != natural)
			slice_begin(sr, next, SLICE_BORROW, sr->wanted_ns);
		slice_event(next, SCHED_SLICE_BORROWED);
	}
	return next;
}

/*
 * Called with the fair class's pick when only fair tasks are runnable.
 * Returns the task to run.
 */
struct task_struct *slice_pick(struct rq *rq, struct task_struct *natural)
{
	struct slice_rq *sr = slice_rq_of(rq);

	if (likely(!sr->bias && !sr->wanted && !sr->yielded &&
		   !slice_donor(rq)->slice.client))
		return natural;

	return slice_override(rq, natural);
}

/* Ends @prev's bias if it leaves the CPU without slice_pick() being asked. */
void slice_put_prev(struct rq *rq, struct task_struct *prev,
		    struct task_struct *next)
{
	struct slice_rq *sr = slice_rq_of(rq);

	sr->yielded = false;
	if (likely(!sr->bias || sr->biased != prev))
		return;

	slice_end(rq, prev, SCHED_SLICE_REVOKED);
	/* Only its attributes are changing; it would run on without a timer. */
	if (!next)
		resched_curr(rq);
}

void slice_dequeue(struct rq *rq, struct task_struct *p)
{
	struct slice_rq *sr = slice_rq_of(rq);

	if (unlikely(sr->wanted == p))
		sr->wanted = NULL;
}

void slice_yield(struct rq *rq)
{
	slice_rq_of(rq)->yielded = true;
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

/*
 * Core scheduling and sched_ext pick without asking slice_pick().  And though a
 * real-time task is never passed over, it can wake in the middle of one of the
 * context switches that borrowing adds.  Needs no lock.
 */
static bool slice_unwelcome(struct rq *rq)
{
	return sched_core_enabled(rq) || scx_enabled() ||
	       cpu_util_rt(rq) + cpu_util_dl(rq) >= SLICE_URGENT_UTIL;
}

#include "slice_spread.c"

/* The current task wants another picked, at no cost to its own share. */
static void slice_leave_cpu(struct rq *rq)
{
	slice_yield(rq);
	resched_curr(rq);
}

/**
 * sched_slice_attach - name who speaks for the current task
 * @client: valid until the next call, or NULL for nobody
 */
void sched_slice_attach(struct sched_slice_client *client)
{
	WRITE_ONCE(current->slice.client, client);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_attach);

/**
 * sched_slice_give_back - end the current task's grant, if it has one
 *
 * The task is preempted at its next opportunity.
 */
void sched_slice_give_back(void)
{
	struct slice_rq *sr;
	struct rq_flags rf;
	struct rq *rq;

	rq = this_rq_lock_irq(&rf);
	sr = slice_rq_of(rq);
	if (sr->bias == SLICE_GRANT && sr->biased == current) {
		bool late = !ktime_before(ktime_get(), sr->expires);

		update_rq_clock(rq);
		slice_charge(rq);
		slice_end(rq, current, late ? SCHED_SLICE_EXPIRED : SCHED_SLICE_RETURNED);
		slice_leave_cpu(rq);
	}
	rq_unlock_irq(rq, &rf);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_give_back);

/**
 * sched_slice_borrow - ask for a runnable task to be picked ahead of its turn
 * @p: the task, on any CPU and in any cgroup
 * @ns: for how long
 *
 * The caller is waiting for @p, and gives way if they share a CPU.  Unlike
 * yield_to(), this forfeits none of its share, whatever the outcome.  If @p
 * shares its CPU with another thread of its process, it may be moved first.
 */
enum sched_slice_borrow sched_slice_borrow(struct task_struct *p, u64 ns)
{
	enum sched_slice_borrow result = SCHED_BORROW_REFUSED;
	struct slice_rq *sr;
	struct rq_flags rf;
	struct rq *rq;

	if (READ_ONCE(p->on_cpu) || !READ_ONCE(p->on_rq))
		return SCHED_BORROW_NEEDLESS;
	if (slice_unwelcome(task_rq(p)))
		return SCHED_BORROW_REFUSED;

	slice_spread(p);

	rq = task_rq_lock(p, &rf);
	sr = slice_rq_of(rq);

	if (task_on_cpu(rq, p) || slice_donor(rq) == p || !task_is_runnable(p)) {
		result = SCHED_BORROW_NEEDLESS;
		goto unlock;
	}
	if (slice_unwelcome(rq) || !slice_runnable(p) ||
	    rq->nr_running != rq->cfs.h_nr_queued)
		goto unlock;

	update_rq_clock(rq);
	slice_charge(rq);
	if (!slice_may_borrow(rq, p))
		goto unlock;

	/* The end of a bias brings a new pick, and so does an earlier request. */
	if (task_current(rq, current))
		slice_leave_cpu(rq);
	else if (!sr->bias && !sr->wanted)
		resched_curr(rq);

	/* A CPU takes one request at a time. */
	if (!sr->wanted) {
		sr->wanted = p;
		sr->wanted_ns = min(ns, SCHED_SLICE_MAX_BORROW_NS);
	}
	if (sr->wanted == p)
		result = SCHED_BORROW_ACCEPTED;
unlock:
	task_rq_unlock(rq, p, &rf);
	return result;
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_borrow);
