/* SPDX-License-Identifier: GPL-2.0-only */
/* What kernel/sched/slice.c keeps for each task and each process; its state is drawn there. */
#ifndef _LINUX_SCHED_SLICE_TYPES_H
#define _LINUX_SCHED_SLICE_TYPES_H

#include <linux/types.h>

struct sched_slice_client;

/**
 * struct sched_slice - a task's state, under its rq lock
 * @client: who speaks for the task; written by the task itself
 * @woke_at: its sum_exec_runtime when it last woke
 * @unpaid: use that has yet to be added to its VM's, in ns
 * @lent_weight: the part of its weight that its VM's idle vCPUs lend it
 * @woke_in: the turn in which it last woke, if it is a VM's
 * @admitted_in: the last turn for which it was admitted
 * @core_admitted_in: the same, against the other CPUs of its core
 * @voted_in: the turn at whose end it will be ahead of its share
 * @woken: it has not run since it woke
 * @refused: that wait has been counted as a refusal
 * @lends: it is to have @lent_weight
 * @vcpu: it has had a @client
 * @overruns: grants in a row that expired
 * @refusals: requests still to be refused because of them
 */
struct sched_slice {
	struct sched_slice_client	*client;
	u64				woke_at;
	s64				unpaid;
	unsigned long			lent_weight;
	u32				woke_in;
	u32				admitted_in;
	u32				core_admitted_in;
	u32				voted_in;
	bool				woken;
	bool				refused;
	bool				lends;
	bool				vcpu;
	u8				overruns;
	u8				refusals;
};

/**
 * struct sched_slice_group - a process that runs a VM
 * @node: on the list of such processes, while @width is not zero
 * @width: its vCPUs that have run, or zero in any other process
 * @policy: the SCHED_SLICE_* mechanisms that it gets
 * @choice: those that the operator has chosen for it, if @chosen
 * @chosen: it does not follow the host's default
 * @place: its place in the order of one turn
 * @spent: its use since @place was fixed
 * @votes: its threads that will be ahead of their shares at that turn's end
 * @io_boosts: wake-ups boosted in threads that are not vCPUs
 * @began_in: the last turn that one of its vCPUs began
 *
 * The first five are written under slice_policy_mutex.  No lock covers the rest.
 */
struct sched_slice_group {
	struct list_head	node;
	int			width;
	u8			policy;
	u8			choice;
	bool			chosen;
	atomic64_t		place;
	atomic_t		spent;
	atomic_t		votes;
	atomic_t		io_boosts;
	u32			began_in;
};

#endif /* _LINUX_SCHED_SLICE_TYPES_H */
