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

/* The CPU time that is worth @vruntime to @p. */
static inline s64 slice_real_time(struct task_struct *p, s64 vruntime)
{
	return vruntime * (s64)p->se.h_load.weight >> NICE_0_LOAD_SHIFT;
}

/* The CPU time that @p has had beyond its share. */
static inline s64 slice_lead(struct rq *rq, struct task_struct *p)
{
	return slice_real_time(p, p->se.vruntime - avg_vruntime(&rq->cfs));
}

/* @p's weight, in a unit that all tasks of its CPU share. */
static inline u64 slice_cpu_weight(struct task_struct *p)
{
	return p->se.h_load.weight;
}

#ifdef CONFIG_SCHED_CORE
/* How far @p is ahead of @rival, as cfs_prio_less() sees it. */
static inline s64 slice_core_gap(struct task_struct *p, struct task_struct *rival, bool forced_idle)
{
	return slice_real_time(p, (p->se.vruntime - task_rq(p)->cfs.zero_vruntime_fi) -
				  (rival->se.vruntime - task_rq(rival)->cfs.zero_vruntime_fi));
}
#endif

/* Makes @p, which is current, wait as if it had run for @ns more. */
static inline void slice_add_lead(struct task_struct *p, u64 ns)
{
	if (task_rq(p)->cfs.curr == &p->se)
		p->se.vruntime += calc_delta_fair(ns, &p->se);
}

/* Lets the next pick preempt @p, which is current. */
static inline void slice_unprotect(struct task_struct *p)
{
	cancel_protect_slice(&p->se);
}

#endif /* _KERNEL_SCHED_SLICE_FAIR_H */
