/* SPDX-License-Identifier: GPL-2.0-only */
/* Each CPU's timer, which has it decide again.  The kernel would wait for a tick. */
#ifndef PVSLICE_SCX_TIMER_H
#define PVSLICE_SCX_TIMER_H

#include "state.h"

struct timer {
	struct bpf_timer timer;
};

/* The loader sets the number of entries. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct timer);
} timers SEC(".maps");

/* Is there anything to decide on @c? */
static __always_inline bool needs_decisions(const struct cpu *c)
{
	return c->threads > 1 || c->release_at || c->first.limited;
}

/* Asks one CPU in each turn to take a thread from @cpu: by turns a near one, and any. */
static __always_inline void ask_for_help(struct cpu *c, u32 cpu, struct timer *timer)
{
	u64 now = bpf_ktime_get_ns();
	struct cpu *helper;
	u32 other;

	if (turn_at(now) % 2)
		other = c->near_peer = next_near(c->near_peer);
	else
		other = c->far_peer = (c->far_peer + 1) % host.cpus;
	helper = cpu_of(other);
	if (helper && helper->online && other != cpu) {
		helper->asked_by = cpu;
		scx_bpf_kick_cpu(other, SCX_KICK_PREEMPT);
	}
	c->timer_at = now + turn_left(now);
	bpf_timer_start(&timer->timer, c->timer_at, TIMER_ABSOLUTE | TIMER_ON_THIS_CPU);
}

static int timer_fires(void *map, u32 *cpu, struct timer *timer)
{
	struct cpu *c = cpu_of(*cpu);

	if (!c || ending.kind)
		return 0;

	if (c->movable && is_taken(*cpu))
		ask_for_help(c, *cpu, timer);
	else if (needs_decisions(c))
		scx_bpf_kick_cpu(*cpu, SCX_KICK_PREEMPT);
	return 0;
}

/* It is set up once, and outlives each stop of the scheduler. */
static __always_inline int timer_set_up(u32 cpu)
{
	struct timer *timer = bpf_map_lookup_elem(&timers, &cpu);

	if (!timer)
		return -ENOMEM;
	bpf_timer_init(&timer->timer, &timers, CLOCK_MONOTONIC);
	return bpf_timer_set_callback(&timer->timer, timer_fires);
}

/* Has @cpu, whose runqueue is locked, decide again no later than @at. */
__apart int decide_by(u32 cpu, u64 at, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct timer *timer;

	if (!c || (c->timer_at > now && c->timer_at <= at))
		return 0;

	timer = bpf_map_lookup_elem(&timers, &cpu);
	if (timer && !bpf_timer_start(&timer->timer, at, TIMER_ABSOLUTE | TIMER_ON_THIS_CPU))
		c->timer_at = at;
	return 0;
}

#endif /* PVSLICE_SCX_TIMER_H */
