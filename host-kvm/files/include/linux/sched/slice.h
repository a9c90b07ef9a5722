/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Short, bounded biases of the fair class's pick, for tasks that others are
 * waiting for.  The policy is in kernel/sched/slice.c.
 */
#ifndef _LINUX_SCHED_SLICE_H
#define _LINUX_SCHED_SLICE_H

#include <linux/sched.h>
#include <linux/time64.h>

/* Longer requests are cut to these. */
#define SCHED_SLICE_MAX_GRANT_NS	(100 * NSEC_PER_USEC)
#define SCHED_SLICE_MAX_BORROW_NS	(500 * NSEC_PER_USEC)
/* Long enough to answer an interrupt. */
#define SCHED_SLICE_ANSWER_NS		(50 * NSEC_PER_USEC)

/* The mechanisms that a process can get.  /proc/PID/sched_slice shows these numbers. */
#define SCHED_SLICE_GRANTS		0x01
#define SCHED_SLICE_YIELD		0x02
#define SCHED_SLICE_WAKE_BOOST		0x04
#define SCHED_SLICE_CO_START		0x08
#define SCHED_SLICE_SPREAD		0x10
#define SCHED_SLICE_ALL			0x1f

enum sched_slice_event {
	SCHED_SLICE_GRANTED,
	SCHED_SLICE_RETURNED,		/* the section ended in time */
	SCHED_SLICE_EXPIRED,
	SCHED_SLICE_REVOKED,		/* by a higher class, a quota or sleep */
	SCHED_SLICE_REFUSED_DEBT,	/* too far ahead of its share */
	SCHED_SLICE_REFUSED_BACKOFF,
	SCHED_SLICE_REFUSED_POLICY,	/* throttled, or of idle priority */
	SCHED_SLICE_BORROWED,		/* it runs because it is waited for */
	SCHED_SLICE_BOOSTED,		/* because it has been given work */
	SCHED_SLICE_BOOST_REFUSED,
	SCHED_SLICE_TURN_BEGUN,		/* its siblings may join its turn */
	SCHED_SLICE_TURN_JOINED,	/* it runs in a sibling's turn */
	SCHED_SLICE_MOVED,		/* away from a sibling's CPU */
};

/**
 * struct sched_slice_client - speaks for one task
 * @request: the task, which is current, is about to be preempted: return how
 *	many nanoseconds more it asks for, or zero; may be NULL
 * @event: reports what became of a request or a claim; the task is not running
 *	on any other core
 *
 * Both are called with the runqueue locked and interrupts off.
 */
struct sched_slice_client {
	u64 (*request)(struct sched_slice_client *client);
	void (*event)(struct sched_slice_client *client,
		      enum sched_slice_event event);
};

/* Why a task should run ahead of its turn. */
enum sched_slice_reason {
	SCHED_CLAIM_WAITED_FOR,		/* by the caller */
	SCHED_CLAIM_GIVEN_WORK,
	SCHED_CLAIM_TURN,		/* the caller has been told SCHED_SLICE_TURN_BEGUN */
};

/* It owes an answer, which is all that it runs for if a sibling needs its CPU. */
#define SCHED_CLAIM_ANSWER	0x1
/* It and the caller would do best to take their turns together. */
#define SCHED_CLAIM_TOGETHER	0x2
/* The caller is about to sleep, and so need not be preempted. */
#define SCHED_CLAIM_SLEEPING	0x4

enum sched_slice_borrow {
	SCHED_BORROW_NEEDLESS,	/* the target is running, or not runnable */
	SCHED_BORROW_REFUSED,
	SCHED_BORROW_DEFERRED,	/* refused, until its VM's next common turn */
	SCHED_BORROW_ACCEPTED,
};

void sched_slice_attach(struct sched_slice_client *client);
void sched_slice_give_back(void);
enum sched_slice_borrow sched_slice_claim(struct task_struct *p, enum sched_slice_reason reason,
					  u64 ns, unsigned int flags);
unsigned int sched_slice_take_boosts(struct task_struct *p);

/* For sched_slice_choose(): whatever the host's default is. */
#define SCHED_SLICE_DEFAULT	(-1)

void sched_slice_widen(struct task_struct *p, int vcpus);
void sched_slice_set_host(unsigned int allowed, unsigned int by_default);
void sched_slice_choose(struct task_struct *p, int choice);
int sched_slice_choice(struct task_struct *p);
unsigned int sched_slice_policy(struct task_struct *p);

#endif /* _LINUX_SCHED_SLICE_H */
