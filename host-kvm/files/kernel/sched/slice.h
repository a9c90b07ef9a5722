/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler's hooks into slice.c.  They are patched out while no process uses it. */
#ifndef _KERNEL_SCHED_SLICE_H
#define _KERNEL_SCHED_SLICE_H

DECLARE_STATIC_KEY_FALSE(sched_slice_used);

struct task_struct *__slice_pick(struct rq *rq, struct task_struct *fair);
void __slice_switch(struct rq *rq, struct task_struct *prev, struct task_struct *next);
void __slice_enqueue(struct rq *rq, struct task_struct *p, int flags);
void __slice_arrive(struct rq *rq, struct task_struct *p);
void __slice_dequeue(struct rq *rq, struct task_struct *p);
void __slice_yield(struct rq *rq);
void __slice_tick(struct rq *rq);
void __slice_pace(struct cfs_rq *cfs_rq, u64 ns);
unsigned long __slice_weight(struct task_struct *p, unsigned long weight);
struct task_struct *__slice_core_pick(struct rq *rq, struct task_struct *max, bool forced_idle);
bool __slice_core_wanted(struct rq *rq);
bool __slice_wakes_elsewhere(struct rq *rq, struct task_struct *p);

#ifdef CONFIG_SCHED_SLICE

#define slice_used()	static_branch_unlikely(&sched_slice_used)

void slice_init(void);

static inline void slice_fork(struct task_struct *p)
{
	memset(&p->slice, 0, sizeof(p->slice));
}

#else

#define slice_used()	false

static inline void slice_init(void) { }
static inline void slice_fork(struct task_struct *p) { }

#endif /* CONFIG_SCHED_SLICE */

static inline struct task_struct *slice_pick(struct rq *rq, struct task_struct *fair)
{
	return slice_used() ? __slice_pick(rq, fair) : fair;
}

static inline void slice_switch(struct rq *rq, struct task_struct *prev, struct task_struct *next)
{
	if (slice_used())
		__slice_switch(rq, prev, next);
}

static inline void slice_enqueue(struct rq *rq, struct task_struct *p, int flags)
{
	if (slice_used())
		__slice_enqueue(rq, p, flags);
}

static inline void slice_arrive(struct rq *rq, struct task_struct *p)
{
	if (slice_used())
		__slice_arrive(rq, p);
}

static inline void slice_dequeue(struct rq *rq, struct task_struct *p)
{
	if (slice_used())
		__slice_dequeue(rq, p);
}

static inline void slice_yield(struct rq *rq)
{
	if (slice_used())
		__slice_yield(rq);
}

static inline void slice_tick(struct rq *rq)
{
	if (slice_used())
		__slice_tick(rq);
}

static inline void slice_pace(struct cfs_rq *cfs_rq, u64 ns)
{
	if (slice_used())
		__slice_pace(cfs_rq, ns);
}

static inline unsigned long slice_weight(struct task_struct *p, unsigned long weight)
{
	return slice_used() ? __slice_weight(p, weight) : weight;
}

static inline struct task_struct *slice_core_pick(struct rq *rq, struct task_struct *max,
						  bool forced_idle)
{
	return slice_used() ? __slice_core_pick(rq, max, forced_idle) : max;
}

static inline bool slice_core_wanted(struct rq *rq)
{
	return slice_used() && __slice_core_wanted(rq);
}

static inline bool slice_wakes_elsewhere(struct rq *rq, struct task_struct *p)
{
	return slice_used() && p->se.sched_delayed && __slice_wakes_elsewhere(rq, p);
}

#endif /* _KERNEL_SCHED_SLICE_H */
