/* SPDX-License-Identifier: GPL-2.0-only */
/* Aids for testing and measuring the sections that cover deferred wake-ups. */
#ifndef _LINUX_PV_SLICE_DEBUG_H
#define _LINUX_PV_SLICE_DEBUG_H

#include <linux/jump_label.h>
#include <linux/sched/clock.h>

struct task_struct;

#ifdef CONFIG_PARAVIRT_SLICE_DEBUG
void pv_slice_debug_wake(struct task_struct *task);
#else
static inline void pv_slice_debug_wake(struct task_struct *task) { }
#endif

#ifdef CONFIG_PARAVIRT_SLICE_STATS

DECLARE_STATIC_KEY_FALSE(futex_hold_timed);
void __futex_hold_end(u64 start);

/* Both are called with the hash bucket locked. */
static inline u64 futex_hold_begin(void)
{
	return static_branch_unlikely(&futex_hold_timed) ? local_clock() : 0;
}

static inline void futex_hold_end(u64 start)
{
	if (unlikely(start))
		__futex_hold_end(start);
}

#else

static inline u64 futex_hold_begin(void) { return 0; }
static inline void futex_hold_end(u64 start) { }

#endif /* CONFIG_PARAVIRT_SLICE_STATS */
#endif /* _LINUX_PV_SLICE_DEBUG_H */
