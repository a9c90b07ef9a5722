/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What slice.c asks of the fair class.  The pick descends the cgroup hierarchy,
 * and ours overrides it at every level, so every level has to afford it: a
 * vCPU that is alone in its cgroup is never ahead there, however far its VM is.
 */
#ifndef _KERNEL_SCHED_SLICE_FAIR_H
#define _KERNEL_SCHED_SLICE_FAIR_H

#define EXPORT_SYMBOL_FOR_KVM	EXPORT_SYMBOL_GPL

static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

static inline struct task_struct *slice_donor(struct rq *rq)
{
	return rcu_dereference_protected(rq->curr, lockdep_is_held(__rq_lockp(rq)));
}

/* There is no proxy execution. */
static inline bool slice_blocked(struct task_struct *p)
{
	return false;
}

/* Brings the current task's charges up to date; a pick does only its own path. */
static inline void slice_charge(struct rq *rq)
{
	struct sched_entity *se = &slice_donor(rq)->se;

	if (slice_donor(rq)->sched_class != &fair_sched_class)
		return;

	for_each_sched_entity(se) {
		if (se->on_rq)
			update_curr(cfs_rq_of(se));
	}
}

/* A cgroup is throttled when it is picked or put, and the rule can skip both. */
static inline bool slice_out_of_quota(struct task_struct *p)
{
#ifdef CONFIG_CFS_BANDWIDTH
	struct sched_entity *se = &p->se;

	if (!cfs_bandwidth_used())
		return false;

	for_each_sched_entity(se) {
		struct cfs_rq *cfs_rq = cfs_rq_of(se);

		if (cfs_rq->throttle_count ||
		    (cfs_rq->runtime_enabled && cfs_rq->runtime_remaining <= 0))
			return true;
	}
#endif
	return false;
}

static inline bool slice_throttled_between(struct task_struct *p, int src, int dst)
{
	return throttled_lb_pair(task_group(p), src, dst);
}

/* The CPU time that is worth @vruntime to @se. */
static inline s64 slice_real_time(struct sched_entity *se, s64 vruntime)
{
	return vruntime * (s64)se->load.weight >> NICE_0_LOAD_SHIFT;
}

/*
 * The most CPU time that @p, or a cgroup above it, has had beyond its share.  If
 * none has had any, it is the most that one is owed, and negative.
 */
static inline s64 slice_lead(struct rq *rq, struct task_struct *p)
{
	struct sched_entity *se = &p->se;
	s64 most = 0, least = 0;

	for_each_sched_entity(se) {
		s64 lead;

		if (cfs_rq_of(se)->nr_running == 1)
			continue;

		lead = slice_real_time(se, se->vruntime - avg_vruntime(cfs_rq_of(se)));
		most = max(most, lead);
		least = min(least, lead);
	}
	return most ?: least;
}

/* @p's weight, in a unit that all tasks of its CPU share. */
static inline u64 slice_cpu_weight(struct task_struct *p)
{
	struct sched_entity *se = &p->se;
	u64 weight = NICE_0_LOAD;

	for_each_sched_entity(se) {
		if (se->load.weight < cfs_rq_of(se)->load.weight)
			weight = div64_u64(weight * se->load.weight, cfs_rq_of(se)->load.weight);
	}
	return weight;
}

/* A cgroup's weight does not depend on its number of tasks. */
static inline unsigned long slice_undiluted(struct task_struct *p, unsigned long weight, int vcpus)
{
	return weight;
}

#ifdef CONFIG_SCHED_CORE
/* Every CPU in a core's mask takes part in its picks. */
#define for_each_core_cpu_wrap(i, rq) \
	for_each_cpu_wrap(i, cpu_smt_mask((rq)->cpu), (rq)->cpu)

/* How far @p is ahead of @rival, as cfs_prio_less() sees it. */
static inline s64 slice_core_gap(struct task_struct *p, struct task_struct *rival, bool forced_idle)
{
	struct sched_entity *ours = &p->se, *theirs = &rival->se;

	/* This also brings zero_vruntime_fi up to date. */
	if (!cfs_prio_less(p, rival, forced_idle))
		return 0;

#ifdef CONFIG_FAIR_GROUP_SCHED
	while (ours->cfs_rq->tg != theirs->cfs_rq->tg) {
		if (ours->depth >= theirs->depth)
			ours = parent_entity(ours);
		else
			theirs = parent_entity(theirs);
	}
#endif
	return slice_real_time(ours, (ours->vruntime - cfs_rq_of(ours)->zero_vruntime_fi) -
				     (theirs->vruntime - cfs_rq_of(theirs)->zero_vruntime_fi));
}
#endif

/* Makes @p, which is current, wait as if it had run for @ns more. */
static inline void slice_add_lead(struct task_struct *p, u64 ns)
{
	struct sched_entity *se = &p->se;

	for_each_sched_entity(se) {
		if (cfs_rq_of(se)->curr == se)
			se->vruntime += calc_delta_fair(ns, se);
	}
}

/* Lets the next pick preempt @p, which is current. */
static inline void slice_unprotect(struct task_struct *p)
{
	struct sched_entity *se = &p->se;

	for_each_sched_entity(se)
		cancel_protect_slice(se);
}

#endif /* _KERNEL_SCHED_SLICE_FAIR_H */
