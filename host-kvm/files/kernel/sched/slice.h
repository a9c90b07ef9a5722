/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler's hooks into slice.c.  They are patched out while no process uses it. */
#ifndef _KERNEL_SCHED_SLICE_H
#define _KERNEL_SCHED_SLICE_H

DECLARE_STATIC_KEY_FALSE(sched_slice_used);

struct task_struct *__slice_pick(struct rq *rq, struct task_struct *natural);
void __slice_put_prev(struct rq *rq, struct task_struct *prev, struct task_struct *next);
void __slice_enqueue(struct rq *rq, struct task_struct *p, int flags);
void __slice_dequeue(struct rq *rq, struct task_struct *p, int flags);
void __slice_yield(struct rq *rq);
struct task_struct *__slice_core_pick(struct rq *rq, struct task_struct *max, bool forced_idle);
bool __slice_core_wanted(struct rq *rq);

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

static inline struct task_struct *slice_pick(struct rq *rq, struct task_struct *natural)
{
	return slice_used() ? __slice_pick(rq, natural) : natural;
}

static inline void slice_put_prev(struct rq *rq, struct task_struct *prev,
				  struct task_struct *next)
{
	if (slice_used())
		__slice_put_prev(rq, prev, next);
}

static inline void slice_enqueue(struct rq *rq, struct task_struct *p, int flags)
{
	if (slice_used())
		__slice_enqueue(rq, p, flags);
}

static inline void slice_dequeue(struct rq *rq, struct task_struct *p, int flags)
{
	if (slice_used())
		__slice_dequeue(rq, p, flags);
}

static inline void slice_yield(struct rq *rq)
{
	if (slice_used())
		__slice_yield(rq);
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

#endif /* _KERNEL_SCHED_SLICE_H */
