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

#ifdef CONFIG_FAIR_GROUP_SCHED
/*
 * What a task's @weight becomes if @se, a cgroup above it, weighs @more.  The cgroups
 * above that one grow in proportion, but none beyond the weight that it has on all CPUs.
 */
static inline u64 slice_raised(struct sched_entity *se, u64 weight, u64 more)
{
	weight = mul_u64_u64_div_u64(weight, more, se->load.weight);

	for (; se->parent; se = se->parent) {
		struct cfs_rq *cfs_rq = cfs_rq_of(se);
		struct task_group *tg = cfs_rq->tg;
		u64 load = max(cfs_rq->load.weight, se->load.weight), had = se->parent->load.weight;
		u64 grown = mul_u64_u64_div_u64(had, load + more - se->load.weight, load);
		u64 whole = (u64)READ_ONCE(tg->shares) * min(tg_tasks(tg), tg_cpus(tg));

		more = min(grown, max(had, whole));
		weight = mul_u64_u64_div_u64(weight, more, grown);
	}
	return weight;
}
#endif

/*
 * By default a cgroup has its weight once for each runnable task, divided among the CPUs
 * by load.  Light threads add more to the load than to that count, above all if they sleep
 * while still queued, as those do that preempt as they wake.  They would leave a server's
 * busy thread a fraction of the weight that it has when they are all idle, or all busy.
 *
 * Returns @p's @weight without that dilution.  Only the cgroup of its own process counts:
 * in those above it, a small part of the weight is what the operator has asked for.
 */
static inline unsigned long slice_undiluted(struct task_struct *p, unsigned long weight, int vcpus)
{
#ifdef CONFIG_FAIR_GROUP_SCHED
	struct sched_entity *se = parent_entity(&p->se);

	if (static_call_query(calc_group_shares) != calc_concur_shares)
		return weight;

	for_each_sched_entity(se) {
		struct task_group *tg = group_cfs_rq(se)->tg;
		u64 whole = READ_ONCE(tg->shares), had = se->load.weight;

		/* libvirt gives each vCPU a threaded cgroup. */
		if (tg->css.cgroup && tg->css.cgroup->dom_cgrp != tg->css.cgroup)
			continue;

		if (whole > had)
			whole = min(whole, div_u64(had * min(vcpus, tg_cpus(tg)), tg_tasks(tg)));
		return whole > had ? max_t(u64, weight, slice_raised(se, weight, whole)) : weight;
	}
#endif
	return weight;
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
