/* SPDX-License-Identifier: GPL-2.0-only */
/* Borrowed runs, for tasks that others are waiting for.  See kernel/sched/slice_borrow.c. */
#ifndef _LINUX_SCHED_SLICE_BORROW_H
#define _LINUX_SCHED_SLICE_BORROW_H

#include <linux/bits.h>
#include <linux/time64.h>

struct task_struct;

/* A longer request is cut to this. */
#define SCHED_SLICE_MAX_BORROW_NS	(500 * NSEC_PER_USEC)
/* Long enough to answer an interrupt. */
#define SCHED_SLICE_ANSWER_NS		(50 * NSEC_PER_USEC)

/* The target owes an answer, which is all that it runs for if a sibling needs its CPU. */
#define SCHED_BORROW_ANSWER	BIT(0)
/* The caller is about to sleep, and so need not be preempted. */
#define SCHED_BORROW_SLEEPING	BIT(1)

enum sched_slice_borrow {
	SCHED_BORROW_NEEDLESS,	/* the target is running, or not runnable */
	SCHED_BORROW_REFUSED,
	SCHED_BORROW_DEFERRED,	/* refused, until its VM's next turn */
	SCHED_BORROW_ACCEPTED,
};

bool sched_slice_may_borrow(void);
enum sched_slice_borrow sched_slice_borrow(struct task_struct *p, u64 ns, unsigned int flags);

#endif /* _LINUX_SCHED_SLICE_BORROW_H */
