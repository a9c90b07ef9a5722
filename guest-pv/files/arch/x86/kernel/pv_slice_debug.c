// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wakes some of the tasks on a wake_q before it is drained.  A sleeper has to
 * cope with that, because the waker can lose its CPU at any point in between.
 */
#include <linux/irq_work.h>
#include <linux/moduleparam.h>
#include <linux/pv_slice_debug.h>
#include <linux/sched/task.h>

#define SPURIOUS_WAKE_EVERY	16

static DEFINE_PER_CPU(struct task_struct *, victim);
static DEFINE_PER_CPU(unsigned int, wakes_seen);

static unsigned long injected;
module_param(injected, ulong, 0444);
MODULE_PARM_DESC(injected, "Roughly how many spurious wake-ups there have been");

static void wake_victim(struct irq_work *work)
{
	struct task_struct *task = this_cpu_xchg(victim, NULL);

	if (task) {
		/* A lost update does no harm. */
		data_race(injected++);
		wake_up_process(task);
		put_task_struct(task);
	}
}

static DEFINE_PER_CPU(struct irq_work, wake_work) = IRQ_WORK_INIT(wake_victim);

/* The caller may hold any lock, so the wake-up comes from an interrupt. */
void pv_slice_debug_wake(struct task_struct *task)
{
	guard(irqsave)();
	if (this_cpu_inc_return(wakes_seen) % SPURIOUS_WAKE_EVERY || this_cpu_read(victim))
		return;

	this_cpu_write(victim, get_task_struct(task));
	irq_work_queue(this_cpu_ptr(&wake_work));
}
