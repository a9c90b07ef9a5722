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

/* Lets the next pick preempt @p, which is current. */
static inline void slice_unprotect(struct task_struct *p)
{
	cancel_protect_slice(&p->se);
}

#endif /* _KERNEL_SCHED_SLICE_FAIR_H */
