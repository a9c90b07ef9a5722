/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What slice.c asks of the fair class.  All tasks of a CPU compete in one
 * runqueue, with their cgroups' weights folded into their own.
 */
#ifndef _KERNEL_SCHED_SLICE_FAIR_H
#define _KERNEL_SCHED_SLICE_FAIR_H

#include <linux/kvm_types.h>

static inline struct task_struct *slice_donor(struct rq *rq)
{
	return rcu_dereference_protected(rq->donor, lockdep_is_held(__rq_lockp(rq)));
}

/* Is @p, which is queued, waiting for a mutex under proxy execution? */
static inline bool slice_blocked(struct task_struct *p)
{
	return task_is_blocked(p);
}

/* Brings the current task's charges up to date. */
static inline void slice_charge(struct rq *rq)
{
	if (slice_donor(rq)->sched_class == &fair_sched_class)
		update_curr_fair(rq);
}

static inline bool slice_out_of_quota(struct task_struct *p)
{
	return throttled_hierarchy(cfs_rq_of(&p->se));
}

static inline bool slice_throttled_between(struct task_struct *p, int src, int dst)
{
	return lb_throttled_hierarchy(p, src) || lb_throttled_hierarchy(p, dst);
}

static inline bool slice_eligible(struct rq *rq, struct task_struct *p)
{
	return entity_eligible(&rq->cfs, &p->se);
}

/* Has @p had more than @ns above its share? */
static inline bool slice_ahead_by(struct rq *rq, struct task_struct *p, u64 ns)
{
	s64 ahead = p->se.vruntime - avg_vruntime(&rq->cfs);

	return ahead > (s64)calc_delta_fair(ns, &p->se);
}

#ifdef CONFIG_SCHED_CORE
/* As cfs_prio_less(), but is @p more than @ns ahead of @rival? */
static inline bool slice_ahead_on_core(struct task_struct *p, struct task_struct *rival,
				       u64 ns, bool forced_idle)
{
	s64 ahead = (p->se.vruntime - task_rq(p)->cfs.zero_vruntime_fi) -
		    (rival->se.vruntime - task_rq(rival)->cfs.zero_vruntime_fi);

	return ahead > (s64)calc_delta_fair(ns, &p->se);
}
#endif

#ifdef CONFIG_FAIR_GROUP_SCHED

/* A cgroup's use of the host is added up again once it is this old. */
#define SLICE_UTIL_AGE_NS	(2 * NSEC_PER_MSEC)

/* How much of the host @tg has used lately.  Any CPU may be in here too. */
static inline u64 slice_util(struct rq *rq, struct task_group *tg)
{
	unsigned long util = 0;
	int cpu;

	if ((s64)(rq_clock(rq) - READ_ONCE(tg->slice_util_at)) < SLICE_UTIL_AGE_NS)
		return READ_ONCE(tg->slice_util);

	WRITE_ONCE(tg->slice_util_at, rq_clock(rq));
	for_each_online_cpu(cpu)
		util += READ_ONCE(tg_cfs_rq(tg, cpu)->avg.util_avg);
	WRITE_ONCE(tg->slice_util, util);
	return util;
}

/*
 * Where the cgroups of @p and @other part, has @p's lately used less than seven
 * eighths of what @other's has, weight for weight, with @extra added to its use?
 *
 * A cgroup has its weight once for each thread that it keeps runnable.  @p's
 * counts as if @width were, but no more than in @other's: a narrower neighbour
 * does not get back on other CPUs what it loses on this one.
 */
static inline bool slice_had_less(struct rq *rq, struct task_struct *p, int width,
				  u64 extra, struct task_struct *other)
{
	struct sched_entity *se = &p->se, *rival = &other->se;
	struct task_group *ours, *theirs;
	int threads;

	/* In the other modes, running threads already have the weight of idle ones. */
	if (static_call_query(calc_group_shares) != calc_concur_shares)
		return false;

	while (!is_same_group(se, rival)) {
		if (se->depth >= rival->depth)
			se = parent_entity(se);
		else
			rival = parent_entity(rival);
	}
	if (entity_is_task(se) || entity_is_task(rival))
		return false;

	ours = group_cfs_rq(se)->tg;
	theirs = group_cfs_rq(rival)->tg;
	threads = min(tg_tasks(theirs), tg_cpus(theirs));
	width = min3(width, threads, tg_cpus(ours));

	extra += slice_util(rq, ours);
	return 8 * extra * threads * scale_load_down(READ_ONCE(theirs->shares)) <
	       7 * slice_util(rq, theirs) * width * scale_load_down(READ_ONCE(ours->shares));
}

#else

static inline bool slice_had_less(struct rq *rq, struct task_struct *p, int width,
				  u64 extra, struct task_struct *other)
{
	return false;
}

#endif /* CONFIG_FAIR_GROUP_SCHED */

/* Makes @p, which is current, wait as if it had run for @ns more. */
static inline void slice_add_lead(struct task_struct *p, u64 ns)
{
	p->se.vruntime += calc_delta_fair(ns, &p->se);
}

/* Puts @p, which is current, back to @ns ahead of its share. */
static inline void slice_limit_lead(struct rq *rq, struct task_struct *p, u64 ns)
{
	struct sched_entity *se = &p->se;
	s64 excess = se->vruntime - avg_vruntime(&rq->cfs) - calc_delta_fair(ns, se);

	se->vruntime -= excess;
	se->deadline -= excess;
	se->vprot = se->vruntime;
}

/* Lets the next pick preempt @p, which is current. */
static inline void slice_unprotect(struct task_struct *p)
{
	cancel_protect_slice(&p->se);
}

#endif /* _KERNEL_SCHED_SLICE_FAIR_H */
