/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Cgroups: from their weights to one weight for each thread.
 *
 * The settings are read from the kernel's own struct task_group, which holds them
 * in the same way on every version, for cgroup v1 and for autogroups too.  CPUs
 * share what is counted here without a lock.
 */
#ifndef PVSLICE_SCX_GROUPS_H
#define PVSLICE_SCX_GROUPS_H

#include "state.h"

/* The kernel allows any depth, but a path to a deeper cgroup is too long to open. */
#define MAX_DEPTH		2048
#define MAX_GROUPS		32768
/* A cpuset's size is read again after this many turns. */
#define CPUSET_TURNS		64
/* The kernel's unit of task_group::shares, in ours. */
#define SHARES_PER_WEIGHT	((1ULL << 20) / SHARE_NORMAL)

/**
 * struct group - one cgroup
 * @load: the weights of its runnable members, summed over the turns that are remembered
 * @threads: the same for the number of its runnable threads, in RULE_ONE
 * @full_at: when the bucket of its limit will be full
 * @period_from: when its present period began, which is whenever the bucket was full
 * @debt_then: how long the bucket then needed to fill up
 * @gate: whether its limit lets it run in one slot; see limits.h
 * @faded_in: the turn up to which the sums have faded
 * @cpus: the size of its cpuset
 * @cpus_in: the turn in which that was read
 */
struct group {
	u64	load;
	u64	threads;
	u64	full_at;
	u64	period_from;
	u64	debt_then;
	u64	gate;
	u32	faded_in;
	u32	cpus;
	u32	cpus_in;
};

/* All of an entry fades with time, so one that a dead cgroup has left does no harm. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_GROUPS);
	__type(key, u64);
	__type(value, struct group);
} groups SEC(".maps");

static __always_inline struct group *group_at(u64 address)
{
	static const struct group fresh;
	struct group *group = bpf_map_lookup_elem(&groups, &address);

	if (group)
		return group;
	bpf_map_update_elem(&groups, &address, &fresh, BPF_NOEXIST);
	return bpf_map_lookup_elem(&groups, &address);
}

/* What is left of @value after @turns. */
__apart u32 faded(u32 value, s32 spent, u32 turns)
{
	return rule_fade(value, spent, turns);
}

/* The first caller in a turn does it. */
static __always_inline void group_fade(struct group *group, u32 turn)
{
	u32 before = group->faded_in;
	u64 lost;

	/* Another CPU may have read the clock just after the turn's end. */
	if (turn == before || turn + 1 == before ||
	    __sync_val_compare_and_swap(&group->faded_in, before, turn) != before)
		return;

	lost = (1 << 16) - faded(1 << 16, 0, turn - before);
	__sync_fetch_and_sub(&group->load, group->load * lost >> 16);
	__sync_fetch_and_sub(&group->threads, group->threads * lost >> 16);
}

/* The number of CPUs in the cpuset that governs the task group at @address. */
__apart u32 count_cpus(u64 address)
{
	struct cgroup *cgroup = kernel_object(struct task_group, address)->css.cgroup;
	struct cpuset *cpuset = NULL;
	struct { u64 word; u64 *next; u32 cpus; } mask;

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, cpuset_cgrp_id))
		return host.cpus;

	repeat(MAX_DEPTH) {
		bpf_probe_read_kernel(&cpuset, sizeof(cpuset), (void **)&cgroup->subsys +
				      bpf_core_enum_value(enum cgroup_subsys_id, cpuset_cgrp_id));
		if (cpuset || !cgroup)
			break;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	if (!cpuset)
		return host.cpus;

	/* Reading zeroes in keeps the verifier from following each value of the count. */
	bpf_probe_read_kernel(&mask, sizeof(mask), NULL);
	if (bpf_core_field_exists(((struct cpuset___apart *)cpuset)->effective_cpus))
		mask.next = (u64 *)BPF_CORE_READ((struct cpuset___apart *)cpuset, effective_cpus);
	else
		mask.next = (u64 *)&cpuset->effective_cpus;
	repeat((host.cpus + 63) / 64) {
		bpf_probe_read_kernel(&mask.word, sizeof(mask.word), mask.next++);
		mask.cpus += __builtin_popcountll(mask.word);
	}
	return mask.cpus ?: 1;
}

/* How many times the weight of @group counts while @t is runnable, in RULE_ONE. */
static __always_inline u64 times_counted(struct group *group, u64 address,
					 const struct thread *t, u32 turn)
{
	u64 all = group->threads, own = t->reported, most = SCX_MAX_CPUS * RULE_ONE;
	u64 threads = RULE_ONE + (all > own ? all - own : 0) / RULE_MEMORY;
	u32 mode = settings.weight_mode;

	if (mode == SCX_WEIGHT_ONCE)
		return RULE_ONE;
	if (mode != SCX_WEIGHT_PER_THREAD) {
		if (!group->cpus || turn - group->cpus_in >= CPUSET_TURNS) {
			group->cpus = count_cpus(address);
			group->cpus_in = turn;
		}
		most = (u64)group->cpus * RULE_ONE;
	}
	return mode == SCX_WEIGHT_PER_CPU || threads > most ? most : threads;
}

/* Tells one cgroup that @t was runnable for @turns, and takes its weight a level up. */
__apart int weigh_in_group(struct thread *t, u64 address, u32 turns, u32 turn)
{
	struct task_group *tg = kernel_object(struct task_group, address);
	struct group *group = group_at(address);
	u64 shares;

	if (!t || !group)
		return 0;

	group_fade(group, turn);
	__sync_fetch_and_add(&group->load, t->weight * turns / RULE_ONE);
	__sync_fetch_and_add(&group->threads, turns);

	shares = tg->shares / SHARES_PER_WEIGHT * times_counted(group, address, t, turn) / RULE_ONE;
	t->weight = share_in_parent(t->weight, t->reported / RULE_MEMORY, group->load / RULE_MEMORY,
				    shares);
	t->idle |= tg->idle > 0;
	t->limited |= tg->cfs_bandwidth.quota != RUNTIME_INF;
	return 0;
}

static __always_inline u64 parent_of(u64 address)
{
	return (u64)BPF_CORE_READ((struct task_group *)address, parent);
}

/* Turns @t's weight from one among its cgroup's members into one among all threads. */
__apart int weigh_in_groups(struct thread *t, u32 turn)
{
	u64 address, parent;
	u32 turns;

	if (!t)
		return 0;

	turns = t->unreported * RULE_ONE / host.turn_ns;
	if (turn != t->reported_in)
		t->reported = faded(t->reported, 0, turn - t->reported_in);
	t->reported += turns;
	t->reported_in = turn;
	address = t->group;
	repeat(MAX_DEPTH) {
		/* The root has neither a weight nor a limit. */
		parent = parent_of(address);
		if (!parent)
			break;
		weigh_in_group(t, address, turns, turn);
		address = parent;
	}
	t->unreported = 0;
	return 0;
}

#endif /* PVSLICE_SCX_GROUPS_H */
