// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who may have time sooner than it is due.  Included by slice.c.
 *
 * A bias ignores eligibility, so charging for it does not keep shares fair.  The
 * rule that does is that a task goes ahead only of those who have had more:
 *
 *  - on this CPU, where it may be up to one base slice ahead of its share; or
 *  - on the whole host, if its cgroup has lately used well under what the cgroup
 *    of each task that waits here has, weight for weight.
 *
 * The first is the fair class's own lag, which follows a task when it sleeps or
 * moves.  The second lets a VM that works on one vCPU use what its idle ones are
 * due, but only at the cost of those who are getting that time elsewhere.  Both
 * count the fees for displacing others as time that was used.
 */

/* About twice what a displacement costs: the two tasks then split this evenly. */
#define SHARE_FEE_NS		(50 * NSEC_PER_USEC)
/* VMs are not compared on runqueues longer than this. */
#define SHARE_MAX_TASKS		16

/* A process's fees lose an eighth in each period, so they last about as PELT does. */
#define SHARE_FEE_PERIOD	DIV_ROUND_UP(HZ, 250)
#define SHARE_FEE_MEMORY_US	(8 * SHARE_FEE_PERIOD * (USEC_PER_SEC / HZ))

/* What @p's process has lately paid in fees, in us.  A race here loses a few. */
static u32 slice_recent_fees(struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);
	u32 at = READ_ONCE(group->fees_at), fees = READ_ONCE(group->fees);
	u32 periods = ((u32)jiffies - at) / SHARE_FEE_PERIOD;

	if (!periods)
		return fees;

	WRITE_ONCE(group->fees_at, at + periods * SHARE_FEE_PERIOD);
	while (fees && periods--)
		fees -= DIV_ROUND_UP(fees, 8);
	WRITE_ONCE(group->fees, fees);
	return fees;
}

/* The same, as a part of one CPU. */
static u64 slice_fee_util(struct task_struct *p)
{
	return div_u64((u64)slice_recent_fees(p) * SCHED_CAPACITY_SCALE, SHARE_FEE_MEMORY_US);
}

static bool slice_group_is_behind(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	bool behind = false;
	u64 fees;

	if (rq->nr_running > SHARE_MAX_TASKS)
		return false;

	fees = slice_fee_util(p);
	list_for_each_entry(other, &rq->cfs_tasks, se.group_node) {
		/* One with a claim of its own takes turns with @p. */
		if (same_thread_group(p, other) || other->se.sched_delayed ||
		    (other->slice.listed && slice_eligible(rq, other)))
			continue;
		if (!slice_had_less(rq, p, READ_ONCE(slice_group(p)->width), fees, other))
			return false;
		behind = true;
	}
	return behind;
}

/* The rule, for a queued task that may be up to @lead ahead on this CPU. */
static bool slice_within_share(struct rq *rq, struct task_struct *p, u64 lead)
{
	return !slice_ahead_by(rq, p, lead) || slice_group_is_behind(rq, p);
}

/* May @p be left running when the fair class would rather run another? */
static bool slice_may_keep_cpu(struct task_struct *p)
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

static bool slice_may_be_biased(struct task_struct *p)
{
	return slice_policy(p) && slice_may_keep_cpu(p);
}

/* If @sparing, only while that leaves half of @p's allowance on this CPU. */
static bool slice_may_borrow(struct rq *rq, struct task_struct *p, bool sparing)
{
	struct sched_slice *account = &p->slice;

	if (!slice_may_be_biased(p))
		return false;

	/*
	 * A task that reaches the limit waits until it has caught up, rather than
	 * for the next few microseconds.  That leaves the others whole slices.
	 */
	if (slice_ahead_by(rq, p, sysctl_sched_base_slice))
		account->exhausted = true;
	else if (slice_eligible(rq, p))
		account->exhausted = false;

	if (account->exhausted || (sparing && slice_ahead_by(rq, p, sysctl_sched_base_slice / 2)))
		return slice_group_is_behind(rq, p);
	return true;
}

/*
 * A common turn does not wait for @p to catch up.  Without @p it would be wasted,
 * and turns begin too seldom to cut the others' slices up.
 */
static bool slice_may_join(struct rq *rq, struct task_struct *p)
{
	return slice_may_be_biased(p) && slice_within_share(rq, p, sysctl_sched_base_slice);
}

/*
 * A displaced task is charged for being switched out and in again, and for its
 * cold caches.  So @p, which displaced it and is current, gives up some of its share.
 */
static void slice_pay_fee(struct rq *rq, struct task_struct *p)
{
	struct slice_rq *sr = slice_rq_of(rq);

	if (likely(!sr->displaced))
		return;

	sr->displaced = false;
	slice_add_lead(p, SHARE_FEE_NS);
	WRITE_ONCE(slice_group(p)->fees, slice_recent_fees(p) + SHARE_FEE_NS / NSEC_PER_USEC);
}

/*
 * @p, which is current, has run ahead of its turn.  If its VM is behind, that time
 * was due to its idle vCPUs, and @p is not made to wait for it as well.
 */
static void slice_charge_group(struct rq *rq, struct task_struct *p)
{
	u64 keep = sysctl_sched_base_slice / 2;

	if (p->se.on_rq && slice_ahead_by(rq, p, keep) && slice_group_is_behind(rq, p))
		slice_limit_lead(rq, p, keep);
}
