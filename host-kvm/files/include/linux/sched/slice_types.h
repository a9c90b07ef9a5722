/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_SCHED_SLICE_TYPES_H
#define _LINUX_SCHED_SLICE_TYPES_H

#include <linux/types.h>

struct sched_slice_client;

/**
 * struct sched_slice - a task's part in biased picks, under its rq lock
 * @client: who speaks for the task; written by the task itself
 * @node: on its CPU's list of claims, while @listed
 * @claim_until: the sum_exec_runtime up to which it asks to run ahead of its turn
 * @turn_ends: until when it asks to run together with its group
 * @woke_at: sum_exec_runtime at the last wake-up
 * @reason: for @claim_until, an enum sched_slice_reason
 * @overruns: grants in a row that expired
 * @refusals: requests still to be refused because of them
 * @listed: see @node
 * @served: the claim has been met or refused at least once
 * @exhausted: it got as far ahead of its share as it may, and has not caught up
 */
struct sched_slice {
	struct sched_slice_client	*client;
	struct list_head		node;
	u64				claim_until;
	ktime_t				turn_ends;
	u64				woke_at;
	u8				reason;
	u8				overruns;
	u8				refusals;
	bool				listed;
	bool				served;
	bool				exhausted;
};

/**
 * struct sched_slice_group - a process that runs a VM
 * @node: on the list of such processes, while @width is not zero
 * @width: its vCPUs, or zero in any other process
 * @policy: the SCHED_SLICE_* mechanisms that it gets
 * @choice: those that the operator has chosen for it, if @chosen
 * @chosen: it does not follow the host's default
 * @clientless_boosts: wake-ups boosted in threads without a client
 * @fees: what it has lately paid for displacing others, in us
 * @fees_at: the jiffies up to which @fees has been decayed
 * @io_at: when a thread without a client last woke, in us
 * @waited_at: when one of its threads last waited for another
 * @turn_ends: when its latest common turn does
 *
 * The first five are written under slice_policy_mutex.  No lock covers the rest.
 */
struct sched_slice_group {
	struct list_head	node;
	int			width;
	u8			policy;
	u8			choice;
	bool			chosen;
	atomic_t		clientless_boosts;
	u32			fees;
	u32			fees_at;
	u32			io_at;
	ktime_t			waited_at;
	ktime_t			turn_ends;
};

#endif /* _LINUX_SCHED_SLICE_TYPES_H */
