// SPDX-License-Identifier: GPL-2.0-only
/*
 * Claims: the reasons for which a task asks to run ahead of its turn.  Included
 * by slice.c, which meets a CPU's claims round-robin.
 *
 * A claim is for an amount of CPU time, or for the rest of a turn that the vCPUs
 * of a VM take together.  It follows its task to another CPU, and lapses when the
 * task sleeps or yields.
 */

/* A task that has been woken claims this much, in several borrowed runs. */
#define CLAIM_WOKEN_NS		(4 * NSEC_PER_MSEC)
/* Less than this is not worth a context switch. */
#define CLAIM_MIN_NS		(30 * NSEC_PER_USEC)
/* A VM takes its turns together for this long after it has waited for itself. */
#define CLAIM_TOGETHER_NS	(32 * NSEC_PER_MSEC)
/* vCPUs boost each other for this long after I/O, or until their fees are this high. */
#define CLAIM_AFTER_IO_US	(CLAIM_WOKEN_NS / NSEC_PER_USEC)
#define CLAIM_CHATTER_UTIL	(SCHED_CAPACITY_SCALE / 8)
/* One pick looks at this many claims. */
#define CLAIM_MAX_SEARCH	8

static s64 slice_turn_left(struct task_struct *p)
{
	return p->slice.turn_ends ? ktime_sub(p->slice.turn_ends, ktime_get()) : 0;
}

/* How long a borrowed run @p's claim is good for; zero if it is spent. */
static u64 slice_claim_left(struct task_struct *p)
{
	s64 ns = p->slice.claim_until - p->se.sum_exec_runtime;

	ns = max(min_t(s64, ns, SCHED_SLICE_MAX_BORROW_NS), slice_turn_left(p));
	return ns >= CLAIM_MIN_NS ? ns : 0;
}

static void slice_list(struct rq *rq, struct task_struct *p)
{
	if (!p->slice.listed)
		list_add_tail(&p->slice.node, &slice_rq_of(rq)->claims);
	p->slice.listed = true;
}

static void slice_unlist(struct task_struct *p)
{
	if (p->slice.listed)
		list_del(&p->slice.node);
	p->slice.listed = false;
}

static void slice_claim_last(struct rq *rq, struct task_struct *p)
{
	if (p->slice.listed)
		list_move_tail(&p->slice.node, &slice_rq_of(rq)->claims);
}

static void slice_drop_claim(struct task_struct *p)
{
	slice_unlist(p);
	p->slice.claim_until = 0;
	p->slice.turn_ends = 0;
}

/* Adds to @p's claim: @ns of CPU time, or for a turn the one that ends then. */
static void slice_add_claim(struct rq *rq, struct task_struct *p,
			    enum sched_slice_reason reason, u64 ns)
{
	struct sched_slice *account = &p->slice;

	if (reason == SCHED_CLAIM_TURN)
		account->turn_ends = ns;
	else
		account->claim_until = max(account->claim_until, p->se.sum_exec_runtime + ns);

	if (!account->listed || account->served) {
		account->reason = reason;
		account->served = false;
	}
	slice_list(rq, p);
}

static bool slice_gets_boosts(struct task_struct *p)
{
	return (slice_policy(p) & SCHED_SLICE_WAKE_BOOST) && p->policy == SCHED_NORMAL;
}

/*
 * @p is about to lose the CPU.  A vCPU with a backlog of requests neither sleeps
 * nor needs an interrupt, so it has a claim for as long as its VM is behind.
 */
static void slice_keep_serving(struct rq *rq, struct task_struct *p)
{
	if (!READ_ONCE(p->slice.client) || !slice_gets_boosts(p) || !slice_group_is_behind(rq, p))
		return;

	slice_add_claim(rq, p, SCHED_CLAIM_GIVEN_WORK, CLAIM_WOKEN_NS);
	p->slice.served = true;
}

/*
 * May @p's claim be met?  Beyond its first run, a boost spares some of the task's
 * allowance, which it needs if its siblings come to wait for it.
 */
static bool slice_may_meet(struct rq *rq, struct task_struct *p)
{
	if (slice_turn_left(p) > 0)
		return slice_may_join(rq, p);

	return slice_may_borrow(rq, p,
				p->slice.reason == SCHED_CLAIM_GIVEN_WORK && p->slice.served);
}

/*
 * Is @rq wanted only by one vCPU of @p's VM and by the threads that carry its I/O?
 * Boosting those over each other only adds context switches.
 */
static bool slice_has_cpu_to_itself(struct rq *rq, struct task_struct *p)
{
	int vcpus = !!READ_ONCE(p->slice.client), searched = 0;
	struct task_struct *other;

	list_for_each_entry(other, &rq->cfs_tasks, se.group_node) {
		if (other == p)
			continue;
		vcpus += !!READ_ONCE(other->slice.client);
		if (!same_thread_group(p, other) || vcpus > 1 || ++searched > CLAIM_MAX_SEARCH)
			return false;
	}
	return !slice_core_contended(rq);
}

/* The first task on @rq whose claim may be met. */
static struct task_struct *slice_first_claim(struct rq *rq)
{
	struct list_head *claims = &slice_rq_of(rq)->claims;
	struct task_struct *p, *first_refused = NULL;

	for (int i = 0; i < CLAIM_MAX_SEARCH && !list_empty(claims); i++) {
		p = list_first_entry(claims, struct task_struct, slice.node);
		if (p == first_refused)
			break;

		if (!slice_runnable(p) || !slice_claim_left(p) || !slice_policy(p)) {
			slice_drop_claim(p);
			continue;
		}
		/* There is another pick when either changes. */
		if (!slice_core_allows(rq, p) || (p->slice.reason == SCHED_CLAIM_GIVEN_WORK &&
						  slice_has_cpu_to_itself(rq, p))) {
			first_refused = first_refused ?: p;
			slice_claim_last(rq, p);
			continue;
		}
		if (slice_may_meet(rq, p))
			return p;

		/* Work stays to be done, but whoever waits for @p will ask again. */
		if (p->slice.reason != SCHED_CLAIM_GIVEN_WORK) {
			slice_drop_claim(p);
			continue;
		}
		if (!p->slice.served)
			slice_event(p, SCHED_SLICE_BOOST_REFUSED);
		p->slice.served = true;
		first_refused = first_refused ?: p;
		slice_claim_last(rq, p);
	}
	return NULL;
}

/* What is left of @p's firm run, which counts from when it got the CPU. */
static u64 slice_firm_left(struct rq *rq, struct task_struct *p)
{
	u64 ran = p == slice_donor(rq) ? p->se.sum_exec_runtime - p->se.prev_sum_exec_runtime : 0;

	return ran + CLAIM_MIN_NS < SLICE_FIRM_NS ? SLICE_FIRM_NS - ran : 0;
}

/* The longest that @p may run, given who else on @rq has been given work. */
static u64 slice_longest_run(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	u64 ns = U64_MAX, firm = slice_firm_left(rq, p) ?: SLICE_FIRM_NS;
	int searched = 0;

	list_for_each_entry(other, &slice_rq_of(rq)->claims, slice.node) {
		if (other != p && other->slice.reason == SCHED_CLAIM_GIVEN_WORK)
			ns = min(ns, other->slice.served ? (u64)SCHED_SLICE_MAX_BORROW_NS : firm);
		if (++searched == CLAIM_MAX_SEARCH)
			break;
	}
	return ns;
}

/* @p is picked for its claim, @early or not.  Returns the length of its bias. */
static u64 slice_meet_claim(struct task_struct *p, bool early)
{
	static const enum sched_slice_event events[] = {
		[SCHED_CLAIM_WAITED_FOR]	= SCHED_SLICE_BORROWED,
		[SCHED_CLAIM_GIVEN_WORK]	= SCHED_SLICE_BOOSTED,
		[SCHED_CLAIM_TURN]		= SCHED_SLICE_TURN_JOINED,
	};
	struct sched_slice *account = &p->slice;

	if (!account->served) {
		if (!READ_ONCE(account->client) && account->reason == SCHED_CLAIM_GIVEN_WORK)
			atomic_inc(&slice_group(p)->clientless_boosts);
		slice_event(p, events[account->reason]);
		account->served = true;
	}

	/* Its own turn has come, which is all that a waiter wanted. */
	if (!early && account->reason == SCHED_CLAIM_WAITED_FOR && slice_turn_left(p) <= 0 &&
	    (s64)(account->claim_until - p->se.sum_exec_runtime) <= SCHED_SLICE_MAX_BORROW_NS)
		slice_drop_claim(p);

	return slice_claim_left(p);
}

/* Has @p's VM lately waited for itself? */
static bool slice_shares_turns(struct task_struct *p)
{
	ktime_t waited_at = READ_ONCE(slice_group(p)->waited_at);

	return waited_at && (slice_policy(p) & SCHED_SLICE_CO_START) &&
	       ktime_sub(ktime_get(), waited_at) <= CLAIM_TOGETHER_NS;
}

/*
 * @p is the fair class's own pick.  If its VM shares its turns, this one is for
 * all of its vCPUs, and ends for all of them at once.
 */
static bool slice_take_turn(struct rq *rq, struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);
	ktime_t now, ends;

	if (!READ_ONCE(p->slice.client) || !slice_shares_turns(p))
		return false;

	/* A core-wide pick: @p is not this CPU's, or would not learn of it in time. */
	if (task_rq(p) != rq || (task_on_cpu(rq, p) && p != current))
		return false;

	if (!slice_may_join(rq, p))
		return false;

	/* If two CPUs race here, both begin a turn, and the two all but coincide. */
	now = ktime_get();
	ends = READ_ONCE(group->turn_ends);
	if (ktime_sub(ends, now) < CLAIM_MIN_NS) {
		ends = ktime_add_ns(now, sysctl_sched_base_slice);
		WRITE_ONCE(group->turn_ends, ends);
		slice_event(p, SCHED_SLICE_TURN_BEGUN);
	}

	if (!p->slice.listed)
		p->slice.served = true;
	p->slice.turn_ends = ends;
	slice_list(rq, p);
	return true;
}

/* Asks for a pick, unless it would be a higher class's again. */
static void slice_resched(struct rq *rq)
{
	if (!sched_class_above(slice_donor(rq)->sched_class, &fair_sched_class))
		resched_curr(rq);
}

/* The same, on behalf of a task that has been given work. */
static void slice_hurry(struct rq *rq)
{
	struct slice_rq *sr = slice_rq_of(rq);

	if (sr->bias && sr->hurried)
		return;

	sr->hurried = true;
	slice_resched(rq);
}

/*
 * Has @p, which is waking, been given work that should not wait?  vCPUs that wake
 * each other all the time, with no I/O behind it, are taking turns at a sleeping
 * lock.  Boosted, they would all contend for it.
 */
static bool slice_wakes_to_work(struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);
	s32 since_io;

	if (!READ_ONCE(p->slice.client)) {
		WRITE_ONCE(group->io_at, (u32)ktime_to_us(ktime_get()));
		return true;
	}
	if (!in_task() || !current->slice.client || !same_thread_group(current, p))
		return true;

	since_io = (u32)ktime_to_us(ktime_get()) - READ_ONCE(group->io_at);
	return abs(since_io) <= CLAIM_AFTER_IO_US || slice_fee_util(p) < CLAIM_CHATTER_UTIL;
}

void __slice_enqueue(struct rq *rq, struct task_struct *p, int flags)
{
	bool woken = flags & (ENQUEUE_WAKEUP | ENQUEUE_DELAYED);

	if (woken)
		p->slice.woke_at = p->se.sum_exec_runtime;
	if (likely(!slice_policy(p)))
		return;

	if (woken && slice_gets_boosts(p) && slice_wakes_to_work(p))
		slice_add_claim(rq, p, SCHED_CLAIM_GIVEN_WORK, CLAIM_WOKEN_NS);
	else if (slice_claim_left(p))
		slice_list(rq, p);
	else
		return;

	/* An idle CPU picks anyway. */
	if (slice_donor(rq) != p && !is_idle_task(slice_donor(rq)) &&
	    !slice_has_cpu_to_itself(rq, p))
		slice_hurry(rq);
}

/* The current task wants another picked, at no cost to its own share. */
static void slice_leave_cpu(struct rq *rq)
{
	slice_claim_last(rq, current);
	slice_rq_of(rq)->yielded = true;
	resched_curr(rq);
}

/* Is a task other than @p waiting on @rq for a claim that could be met? */
static bool slice_others_claim(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	int searched = 0;

	list_for_each_entry(other, &slice_rq_of(rq)->claims, slice.node) {
		if (++searched > CLAIM_MAX_SEARCH ||
		    (other != p && other != slice_donor(rq) && !other->slice.served))
			return true;
	}
	return false;
}

/* Does another vCPU of @p's VM want @rq too? */
static bool slice_is_stacked(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	int searched = 0;

	list_for_each_entry(other, &rq->cfs_tasks, se.group_node) {
		if (other != p && same_thread_group(p, other) &&
		    READ_ONCE(other->slice.client) && !other->se.sched_delayed)
			return true;
		if (++searched == CLAIM_MAX_SEARCH)
			break;
	}
	return false;
}

/* @p has been checked, and is on @rq.  Lists its claim, and brings a pick about. */
static enum sched_slice_borrow slice_accept(struct rq *rq, struct task_struct *p,
					    enum sched_slice_reason reason, u64 ns, bool sleeping)
{
	bool gives_way = reason == SCHED_CLAIM_WAITED_FOR && task_current(rq, current);
	/* A CPU takes one waiter's request at a time. */
	bool refused = reason == SCHED_CLAIM_WAITED_FOR && !p->slice.listed &&
		       slice_others_claim(rq, p);
	/* The end of a bias brings a new pick, and so does a claim that is waiting. */
	bool first = !p->slice.listed || p->slice.served;

	/* Preempted on its way to sleep, the caller would stay runnable. */
	if (gives_way && !sleeping)
		slice_leave_cpu(rq);
	if (refused)
		return SCHED_BORROW_REFUSED;

	slice_add_claim(rq, p, reason, ns);
	if (first && reason == SCHED_CLAIM_GIVEN_WORK)
		slice_hurry(rq);
	else if (first && !gives_way && !slice_rq_of(rq)->bias)
		slice_resched(rq);
	return SCHED_BORROW_ACCEPTED;
}

static enum sched_slice_borrow slice_claim_queued(struct task_struct *p,
						  enum sched_slice_reason reason, u64 ns,
						  unsigned int flags)
{
	CLASS(task_rq_lock, locked)(p);
	struct rq *rq = locked.rq;
	bool running = task_on_cpu(rq, p) || slice_donor(rq) == p;

	if (!task_is_runnable(p) ||
	    (running && (reason != SCHED_CLAIM_TURN || !slice_contended(rq))))
		return SCHED_BORROW_NEEDLESS;
	if (!slice_runnable(p) || !slice_may_be_biased(p))
		return SCHED_BORROW_REFUSED;

	/* Stacked vCPUs cannot run together, and the other may owe an answer as well. */
	if ((flags & (SCHED_CLAIM_ANSWER | SCHED_CLAIM_TOGETHER)) && slice_is_stacked(rq, p)) {
		if (flags & SCHED_CLAIM_ANSWER)
			ns = SCHED_SLICE_ANSWER_NS;
	} else if (flags & SCHED_CLAIM_TOGETHER) {
		WRITE_ONCE(slice_group(p)->waited_at, ktime_get());
	}

	update_rq_clock(rq);
	slice_charge(rq);
	if (reason == SCHED_CLAIM_TURN ? !slice_may_join(rq, p) : !slice_may_borrow(rq, p, false))
		return slice_shares_turns(p) ? SCHED_BORROW_DEFERRED : SCHED_BORROW_REFUSED;

	return slice_accept(rq, p, reason, ns, flags & SCHED_CLAIM_SLEEPING);
}

/**
 * sched_slice_claim - ask for a runnable task to be picked ahead of its turn
 * @p: the task, on any CPU and in any cgroup
 * @reason: why
 * @ns: for how long; a turn lasts as long as the caller's
 * @flags: SCHED_CLAIM_ANSWER, SCHED_CLAIM_TOGETHER and SCHED_CLAIM_SLEEPING
 *
 * A caller that waits for @p gives way if they share a CPU.  Unlike yield_to(),
 * this forfeits none of its share, whatever the outcome.  If @p shares its CPU
 * with another thread of its process, it may be moved first.
 *
 * Any context that may wake a task may say that @p has been given work.
 */
enum sched_slice_borrow sched_slice_claim(struct task_struct *p, enum sched_slice_reason reason,
					  u64 ns, unsigned int flags)
{
	bool running = READ_ONCE(p->on_cpu);

	/* Looked at again under the lock, which this only spares. */
	if (!READ_ONCE(p->on_rq) || data_race(p->se.sched_delayed))
		return SCHED_BORROW_NEEDLESS;

	if (reason == SCHED_CLAIM_TURN) {
		/* A turn also keeps a running task from stopping before its siblings. */
		ns = READ_ONCE(slice_group(current)->turn_ends);
		if (ktime_sub(ns, ktime_get()) < CLAIM_MIN_NS ||
		    READ_ONCE(p->slice.turn_ends) == ns)
			return SCHED_BORROW_NEEDLESS;
	} else {
		ns = min(ns, SCHED_SLICE_MAX_BORROW_NS);
		if (running)
			return SCHED_BORROW_NEEDLESS;
	}
	if (reason == SCHED_CLAIM_GIVEN_WORK && READ_ONCE(p->policy) != SCHED_NORMAL)
		return SCHED_BORROW_REFUSED;

	if (!running)
		slice_spread(p);
	return slice_claim_queued(p, reason, ns, flags);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_claim);

/**
 * sched_slice_take_boosts - count the boosts that no client has been told of
 * @p: a thread of the process
 *
 * Return: those of the process's threads since the last call.
 */
unsigned int sched_slice_take_boosts(struct task_struct *p)
{
	atomic_t *boosts = &slice_group(p)->clientless_boosts;

	return atomic_read(boosts) ? atomic_xchg(boosts, 0) : 0;
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_take_boosts);
