/* SPDX-License-Identifier: GPL-2.0-only */
/* Hints to the host from generic code: what must finish, and who is awaited. */
#ifndef _LINUX_PV_SLICE_H
#define _LINUX_PV_SLICE_H

#include <linux/sched.h>

#ifdef CONFIG_PARAVIRT_SLICE

#include <asm/pv_slice.h>

void pv_slice_init(void);
void pv_slice_cpu_online(void);
void pv_slice_cpu_offline(void);

void __pv_slice_task_enter(void);
void __pv_slice_task_leave(void);
void __pv_slice_wait_for(int cpu);

static __always_inline bool pv_slice_active(void)
{
	return cpu_feature_enabled(X86_FEATURE_PV_SLICE);
}

/* A section that belongs to the current task, which may be preempted in it. */
static inline void pv_slice_task_enter(void)
{
	if (pv_slice_active())
		__pv_slice_task_enter();
}

static inline void pv_slice_task_leave(void)
{
	if (pv_slice_active())
		__pv_slice_task_leave();
}

static inline void pv_slice_switch(struct task_struct *prev, struct task_struct *next)
{
	if (pv_slice_active()) {
		raw_cpu_add(pv_slice.depth, next->pv_slice_depth - prev->pv_slice_depth);
		raw_cpu_write(pv_slice.waiting_for, 0);
#ifdef CONFIG_PARAVIRT_SLICE_USER
		raw_cpu_write(pv_slice.user_word, next->pv_slice_user_word);
#endif
	}
}

/* Names the CPU that this one spins for, and exits at once if it is preempted. */
static inline void pv_slice_wait_for(int cpu)
{
	if (pv_slice_active())
		__pv_slice_wait_for(cpu);
}

static inline void pv_slice_wait_done(void)
{
	if (pv_slice_active())
		this_cpu_write(pv_slice.waiting_for, 0);
}

#else

static inline void pv_slice_init(void) { }
static inline void pv_slice_cpu_online(void) { }
static inline void pv_slice_cpu_offline(void) { }
static inline void pv_slice_enter(void) { }
static inline void pv_slice_leave(void) { }
static inline void pv_slice_task_enter(void) { }
static inline void pv_slice_task_leave(void) { }
static inline void pv_slice_switch(struct task_struct *prev, struct task_struct *next) { }
static inline void pv_slice_wait_for(int cpu) { }
static inline void pv_slice_wait_done(void) { }

#endif /* CONFIG_PARAVIRT_SLICE */

#ifdef CONFIG_PARAVIRT_SLICE_USER

/* The bits of the rseq control word that the host may have set. */
#define PV_SLICE_USER_HOST_BITS		KVM_SLICE_USER_HOST_GRANT

extern atomic_t pv_slice_user_threads;

void pv_slice_user_update(void);
void pv_slice_user_release(struct mm_struct *mm);
void pv_slice_user_yield(void);

/* A child that inherits the registration pins its own page when it first runs. */
static inline void pv_slice_user_fork(struct task_struct *child)
{
	child->pv_slice_user_word = 0;
}

#else

#define PV_SLICE_USER_HOST_BITS		0

static inline void pv_slice_user_update(void) { }
static inline void pv_slice_user_release(struct mm_struct *mm) { }
static inline void pv_slice_user_yield(void) { }
static inline void pv_slice_user_fork(struct task_struct *child) { }

#endif /* CONFIG_PARAVIRT_SLICE_USER */
#endif /* _LINUX_PV_SLICE_H */
