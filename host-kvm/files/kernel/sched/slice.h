/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler's hooks into slice.c. */
#ifndef _KERNEL_SCHED_SLICE_H
#define _KERNEL_SCHED_SLICE_H

#ifdef CONFIG_SCHED_SLICE

struct task_struct *slice_pick(struct rq *rq, struct task_struct *natural);
void slice_put_prev(struct rq *rq, struct task_struct *prev,
		    struct task_struct *next);
void slice_enqueue(struct rq *rq, struct task_struct *p, int flags);
void slice_dequeue(struct rq *rq, struct task_struct *p, int flags);
void slice_yield(struct rq *rq);
void slice_init(void);

static inline void slice_fork(struct task_struct *p)
{
	memset(&p->slice, 0, sizeof(p->slice));
}

#else

static inline struct task_struct *slice_pick(struct rq *rq,
					     struct task_struct *natural)
{
	return natural;
}

static inline void slice_put_prev(struct rq *rq, struct task_struct *prev,
				  struct task_struct *next) { }
static inline void slice_enqueue(struct rq *rq, struct task_struct *p, int flags) { }
static inline void slice_dequeue(struct rq *rq, struct task_struct *p, int flags) { }
static inline void slice_yield(struct rq *rq) { }
static inline void slice_init(void) { }
static inline void slice_fork(struct task_struct *p) { }

#endif /* CONFIG_SCHED_SLICE */
#endif /* _KERNEL_SCHED_SLICE_H */
