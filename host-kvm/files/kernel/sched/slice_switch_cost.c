// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the caches that an emulated host lacks.  Included by slice.c. */
#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <trace/events/sched.h>

static unsigned int sched_switch_cost_ns __read_mostly;
core_param(sched_switch_cost_ns, sched_switch_cost_ns, uint, 0444);

/* The rq clock has been read by now, so the time is charged to @next. */
static void switch_cost_probe(void *unused, bool preempt, struct task_struct *prev,
			      struct task_struct *next, unsigned int prev_state)
{
	if (!is_idle_task(next))
		ndelay(min_t(unsigned int, sched_switch_cost_ns, NSEC_PER_MSEC));
}

static int __init switch_cost_init(void)
{
	return sched_switch_cost_ns ? register_trace_sched_switch(switch_cost_probe, NULL) : 0;
}
late_initcall(switch_cost_init);
