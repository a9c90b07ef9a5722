// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps count of what each VM has used, of its share and of its CPU limit.
 * Included by slice.c.  CPUs share these counts without a lock, and add to them
 * in batches.
 */

/* A batch is this part of a turn, which is too little to change the order much. */
#define USE_BATCHES		32

/* The fields of sched_slice_group::place. */
#define PLACE_TURN_SHIFT	32
#define PLACE_AHEAD		BIT_ULL(31)
#define PLACE_USE		RULE_MAX_USE

/* @group's place in the order of @turn.  The first caller in a turn fixes it. */
static u64 slice_place(struct sched_slice_group *group, u32 turn)
{
	s64 old = atomic64_read(&group->place), new;
	u32 turns = turn - (u32)(old >> PLACE_TURN_SHIFT);
	int spent, votes;

	/* Another CPU may have read the clock just after the turn's end. */
	if (likely(!turns || turns == -1U))
		return old;

	spent = atomic_read(&group->spent);
	votes = atomic_read(&group->votes);
	new = (u64)turn << PLACE_TURN_SHIFT | rule_fade(old & PLACE_USE, spent, turns);
	if (votes > 0 && turns == 1)
		new |= PLACE_AHEAD;

	if (!atomic64_try_cmpxchg(&group->place, &old, new))
		return old;

	/* Whatever has been added since belongs to this turn. */
	atomic_sub(spent, &group->spent);
	atomic_sub(votes, &group->votes);
	return new;
}

/* Says whether @p will be @ahead of its share at the end of this turn. */
static void slice_vote(struct rq *rq, struct task_struct *p, bool ahead)
{
	u32 turn = slice_rq_of(rq)->turn.number;

	if (ahead == (p->slice.voted_in && p->slice.voted_in == turn))
		return;

	p->slice.voted_in = ahead ? turn : 0;
	if (atomic64_read(&slice_group(p)->place) >> PLACE_TURN_SHIFT == (s32)turn)
		atomic_add(ahead ? 1 : -1, &slice_group(p)->votes);
}

/* Counts the payer's time up to @until, which may be before what has been counted. */
static void slice_pay_until(struct slice_rq *sr, ktime_t until)
{
	s64 ns = min_t(s64, until - sr->paid_until, (s64)sr->turn.ns * RULE_MEMORY);

	sr->payer->slice.unpaid += div_s64(ns * RULE_ONE, sr->payer_share);
	sr->paid_until = until;
}

static void slice_report(struct slice_rq *sr, struct task_struct *p)
{
	if (abs(p->slice.unpaid) < sr->turn.ns / USE_BATCHES)
		return;

	slice_place(slice_group(p), sr->turn.number);
	atomic_add(div_s64(p->slice.unpaid * RULE_ONE, sr->turn.ns), &slice_group(p)->spent);
	p->slice.unpaid = 0;
}

/* From now on @rq's time is @next's use, or nobody's. */
static void slice_change_payer(struct rq *rq, struct task_struct *next)
{
	struct slice_rq *sr = slice_rq_of(rq);
	bool contested = sr->decision.contested;
	const struct slice_turn *turn;

	if (!sr->payer && !next)
		return;

	turn = slice_look(rq);
	if (sr->payer) {
		slice_pay_until(sr, turn->now);
		if (sr->payer != next)
			slice_report(sr, sr->payer);
	}

	sr->payer = next;
	if (!next)
		return;

	sr->payer_share = contested ? sr->decision.share : RULE_ONE;
	sr->paid_until = turn->now;
	if (contested)
		slice_pay_until(sr, turn->ends);
	slice_report(sr, next);
}

/* @p, which is about to run, has preempted a task that is not its own VM's. */
static void slice_pay_for_switch(struct rq *rq, struct task_struct *p)
{
	struct slice_decision *decision = &slice_rq_of(rq)->decision;

	slice_add_lead(p, RULE_SWITCH_NS);
	if (decision->contested && slice_ruled(p))
		p->slice.unpaid += RULE_SWITCH_NS * RULE_ONE / decision->share;
}

/* A task that has a CPU to itself is never switched. */
void __slice_tick(struct rq *rq)
{
	struct slice_rq *sr = slice_rq_of(rq);

	if (sr->payer && slice_look(rq)->now > sr->paid_until) {
		slice_pay_until(sr, sr->turn.now);
		slice_report(sr, sr->payer);
	}
}

static u64 slice_awake(struct task_struct *p)
{
	return p->se.sum_exec_runtime - READ_ONCE(p->slice.woke_at);
}

/**
 * struct slice_limits - until when the cgroups above a task have run too fast
 * @paced: for their pace
 * @whole: for their limits themselves
 * @held: the same, but only while wake-ups alone have not kept the pace
 */
struct slice_limits {
	ktime_t	paced;
	ktime_t	whole;
	ktime_t	held;
};

#ifdef CONFIG_CFS_BANDWIDTH

static void slice_add_pace(atomic64_t *until, ktime_t now, u64 ns, u64 quota, u64 period)
{
	s64 old = atomic64_read(until);

	while (!atomic64_try_cmpxchg(until, &old, rule_pace(old, now, ns, quota, period)))
		cpu_relax();
}

/* The tasks of @cfs_rq, whose cgroup has a limit, have run for @ns. */
void __slice_pace(struct cfs_rq *cfs_rq, u64 ns)
{
	struct cfs_bandwidth *cfs_b = tg_cfs_bandwidth(cfs_rq->tg);
	u64 quota, period;
	ktime_t now;

	ns += cfs_rq->slice_unpaced;
	cfs_rq->slice_unpaced = ns;
	if (ns < sysctl_sched_base_slice / USE_BATCHES)
		return;

	/* A limit that is being changed gives one batch the wrong pace. */
	quota = READ_ONCE(cfs_b->quota) ?: 1;
	period = READ_ONCE(cfs_b->period);
	now = ktime_get();
	slice_add_pace(&cfs_b->slice_paced_until, now, ns, RULE_PACE(quota), period);
	slice_add_pace(&cfs_b->slice_limited_until, now, ns, quota, period);
	ns = rule_brief_part(ns, slice_awake(slice_donor(rq_of(cfs_rq))), sysctl_sched_base_slice);
	slice_add_pace(&cfs_b->slice_woken_until, now, ns, RULE_PACE(quota), period);
	cfs_rq->slice_unpaced = 0;
}

static struct slice_limits slice_limits_of(struct task_struct *p)
{
	struct slice_limits until = {};
	struct task_group *tg;

	if (!cfs_bandwidth_used())
		return until;

	for (tg = task_group(p); tg; tg = tg->parent) {
		struct cfs_bandwidth *cfs_b = tg_cfs_bandwidth(tg);
		ktime_t whole = atomic64_read(&cfs_b->slice_limited_until);
		ktime_t held = min(whole, atomic64_read(&cfs_b->slice_woken_until));

		until.paced = max(until.paced, atomic64_read(&cfs_b->slice_paced_until));
		until.whole = max(until.whole, whole);
		until.held = max(until.held, held);
	}
	return until;
}

#else

static struct slice_limits slice_limits_of(struct task_struct *p)
{
	return (struct slice_limits){};
}

#endif /* CONFIG_CFS_BANDWIDTH */

/* The pace keeps room for batches, which a task that does not sleep has no use for. */
static ktime_t slice_paced_until(struct task_struct *p)
{
	struct slice_limits until = slice_limits_of(p);

	return slice_awake(p) >= sysctl_sched_base_slice ? until.whole : until.paced;
}
