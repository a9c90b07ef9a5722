/* SPDX-License-Identifier: GPL-2.0-only */
/* Which processes are VMs, and what each gets from kernel/sched/slice.c. */
#ifndef _LINUX_SCHED_SLICE_H
#define _LINUX_SCHED_SLICE_H

#include <linux/sched.h>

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
	SCHED_SLICE_BOOSTED,		/* it has woken, and runs before others */
	SCHED_SLICE_BOOST_REFUSED,	/* it has woken, and must wait */
	SCHED_SLICE_TURN_BEGUN,		/* it is the first of its VM to run in this turn */
	SCHED_SLICE_TURN_JOINED,	/* it is a later one */
	SCHED_SLICE_MOVED,		/* away from a sibling's CPU */
};

/**
 * struct sched_slice_client - speaks for one task
 * @event: reports why the task runs or waits
 * @request: the task, which is current, is about to be preempted: return how
 *	many nanoseconds more it asks for, or zero; may be NULL
 * @answer: reports what became of that request
 *
 * They are called with the runqueue locked and interrupts off, and never while the
 * task is running on another core.
 */
struct sched_slice_client {
	void (*event)(struct sched_slice_client *client, enum sched_slice_event event);
	u64 (*request)(struct sched_slice_client *client);
	void (*answer)(struct sched_slice_client *client, enum sched_slice_event event);
};

void sched_slice_attach(struct sched_slice_client *client);
unsigned int sched_slice_take_boosts(struct task_struct *p);

/* For sched_slice_choose(): whatever the host's default is. */
#define SCHED_SLICE_DEFAULT	(-1)

void sched_slice_widen(struct task_struct *p, int vcpus);
void sched_slice_set_host(unsigned int allowed, unsigned int by_default);
void sched_slice_choose(struct task_struct *p, int choice);
int sched_slice_choice(struct task_struct *p);
unsigned int sched_slice_policy(struct task_struct *p);

#ifdef CONFIG_SCHED_SLICE
void sched_slice_inherit(struct signal_struct *child);
bool sched_slice_may_poll(u64 polled_ns, u64 last_ns);
#else
static inline void sched_slice_inherit(struct signal_struct *child) { }
static inline bool sched_slice_may_poll(u64 polled_ns, u64 last_ns) { return false; }
#endif

#endif /* _LINUX_SCHED_SLICE_H */
