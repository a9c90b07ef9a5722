/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint of the rule in kernel/sched/slice_rule.h. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sched_slice

#if !defined(_TRACE_SCHED_SLICE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_SCHED_SLICE_H

#include <linux/tracepoint.h>

/* One event for each task that a pick compares; the first is the fair class's choice. */
TRACE_EVENT(sched_slice_order,
	TP_PROTO(struct task_struct *p, u32 turn, const struct rule_task *task, bool chosen),
	TP_ARGS(p, turn, task, chosen),

	TP_STRUCT__entry(
		__field(s64, lead)
		__field(int, cpu)
		__field(pid_t, pid)
		__field(u32, turn)
		__field(u32, vm)
		__field(u32, use)
		__field(u32, width)
		__field(bool, ahead)
		__field(bool, barred)
		__field(bool, lends)
		__field(bool, chosen)
	),

	TP_fast_assign(
		__entry->lead = task->lead;
		__entry->cpu = task_cpu(p);
		__entry->pid = p->pid;
		__entry->turn = turn;
		__entry->vm = task->vm;
		__entry->use = task->use;
		__entry->width = task->width;
		__entry->ahead = task->ahead;
		__entry->barred = task->barred || task->near_limit;
		__entry->lends = p->slice.lends;
		__entry->chosen = chosen;
	),

	TP_printk("cpu=%d turn=%u pid=%d vm=%u use=%u width=%u lead=%lld ahead=%d barred=%d lends=%d chosen=%d",
		  __entry->cpu, __entry->turn, __entry->pid, __entry->vm, __entry->use,
		  __entry->width, __entry->lead, __entry->ahead, __entry->barred,
		  __entry->lends, __entry->chosen)
);

#endif /* _TRACE_SCHED_SLICE_H */

#include <trace/define_trace.h>
