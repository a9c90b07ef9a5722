/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups' CPU limits: fills and empties the buckets that share.h describes. */
#ifndef PVSLICE_SCX_LIMITS_H
#define PVSLICE_SCX_LIMITS_H

#include "groups.h"

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_GROUPS);
	__type(key, u64);
	__type(value, struct scx_limit);
} limits SEC(".maps");

/**
 * struct allowance - what the CPU limits above a thread allow
 * @empty_until: it may not run before this
 * @emptied: the id of the cgroup whose limit says so
 * @low_until: a bucket is low until this
 * @reopened: this slot is the first after some in which it could not run
 */
struct allowance {
	u64	empty_until;
	u64	emptied;
	u64	low_until;
	bool	reopened;
};

/* The cgroup's threads have run for @ns, which the bucket takes @refill to make up for. */
static __always_inline void draw(struct group *group, u64 ns, u64 refill, u64 period, u64 burst,
				 u64 now)
{
	u64 full_at = group->full_at, from = group->period_from, debt;

	/* The bucket went on filling while the thread ran, unless it was full. */
	if (full_at < now - ns &&
	    __sync_val_compare_and_swap(&group->full_at, full_at, now - ns) == full_at) {
		from = now - ns;
		group->period_from = from;
		group->debt_then = 0;
	}
	full_at = __sync_add_and_fetch(&group->full_at, refill);
	if (now < from + period ||
	    __sync_val_compare_and_swap(&group->period_from, from, now) != from)
		return;

	debt = full_at > now ? full_at - now : 0;
	group->debt_then = share_close_period(group->debt_then, debt, period, burst);
	__sync_fetch_and_add(&group->full_at, group->debt_then - debt);
}

/*
 * A cgroup is let run, or not, for a slot at a time.  In a whole turn a wide VM would
 * use so much that it had to sit out many.
 */
#define SLOT_NS			(host.turn_ns / 4)

static __always_inline u64 slot_end(u64 now)
{
	return now - now % SLOT_NS + SLOT_NS;
}

/* The fields of group::gate. */
#define GATE_SLOT_SHIFT		32
#define GATE_CLOSED		0x1
#define GATE_REOPENED		0x2

/*
 * The first caller in a slot says whether the bucket is @empty, and that holds for all
 * of the slot.  Otherwise some vCPUs would be parked, and their siblings spin for them.
 */
static __always_inline u64 gate_of(struct group *group, u32 slot, bool empty)
{
	u64 old = group->gate, new = (u64)slot << GATE_SLOT_SHIFT, seen;
	u32 slots = slot - (u32)(old >> GATE_SLOT_SHIFT);

	if (!slots || slots == -1U)
		return old;

	if (empty)
		new |= GATE_CLOSED;
	else if (old & GATE_CLOSED)
		new |= GATE_REOPENED;
	seen = __sync_val_compare_and_swap(&group->gate, old, new);
	return seen == old ? new : seen;
}

static __always_inline void count_period(u64 id, u32 period, bool emptied)
{
	static const struct scx_limit fresh;
	struct scx_limit *limit = bpf_map_lookup_elem(&limits, &id);

	if (!limit) {
		bpf_map_update_elem(&limits, &id, &fresh, BPF_NOEXIST);
		return;
	}
	if (limit->ran_in != period && __sync_lock_test_and_set(&limit->ran_in, period) != period)
		__sync_fetch_and_add(&limit->periods, 1);
	if (emptied && __sync_lock_test_and_set(&limit->throttled_in, period) != period)
		__sync_fetch_and_add(&limit->throttled_periods, 1);
}

__apart int draw_from_group(u64 address, u64 ns, u64 now, struct allowance *allowance)
{
	struct task_group *tg = kernel_object(struct task_group, address);
	u64 quota = tg->cfs_bandwidth.quota, period = tg->cfs_bandwidth.period;
	u64 full_at, burst, depth, gate, until;
	struct group *group;

	if (!allowance || !quota || quota == RUNTIME_INF)
		return 0;
	group = group_at(address);
	if (!group)
		return 0;

	burst = share_refill_ns(tg->cfs_bandwidth.burst, quota, period);
	if (ns)
		draw(group, ns, share_refill_ns(ns, quota, period), period, burst, now);

	full_at = group->full_at;
	depth = period + burst;
	gate = gate_of(group, now / SLOT_NS, full_at > now + depth);
	if (ns)
		count_period(tg->css.cgroup->kn->id, now / period, gate & GATE_CLOSED);
	until = slot_end(full_at > now + depth ? full_at - depth : now);
	if ((gate & GATE_CLOSED) && until > allowance->empty_until) {
		allowance->empty_until = until;
		allowance->emptied = tg->css.cgroup->kn->id;
	}
	allowance->reopened |= !!(gate & GATE_REOPENED);
	depth -= SHARE_RESERVE(period);
	if (full_at > allowance->low_until + depth)
		allowance->low_until = full_at - depth;
	return 0;
}

/* Takes @ns, which may be zero, from each limit above @t, and says what they now allow. */
__apart int draw_from_limits(const struct thread *t, u64 ns, u64 now, struct allowance *allowance)
{
	u64 address, parent;

	if (!t || !allowance)
		return 0;

	*allowance = (struct allowance){};
	if (!t->limited)
		return 0;

	address = t->group;
	repeat(MAX_DEPTH) {
		parent = parent_of(address);
		if (!parent)
			break;
		draw_from_group(address, ns, now, allowance);
		address = parent;
	}
	return 0;
}

#endif /* PVSLICE_SCX_LIMITS_H */
