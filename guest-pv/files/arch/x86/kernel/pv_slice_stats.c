// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two files that show what the section around a wake_q does.
 *
 * <debugfs>/futex_hold times how long futex_wake() holds a hash bucket,
 * preemption by the host included.  Writing 1 starts afresh and 0 stops;
 * reading gives the count, and the total and the longest in nanoseconds.
 *
 * <debugfs>/wake_q_depths gives the depth that the host sees once a task is on
 * a wake_q, after the waker has been off its CPU, and after the wake-up.
 */
#include <linux/debugfs.h>
#include <linux/percpu.h>
#include <linux/pv_slice.h>
#include <linux/pv_slice_debug.h>
#include <linux/sched/wake_q.h>
#include <linux/seq_file.h>

struct futex_hold {
	u64 count;
	u64 total;
	u64 longest;
};

static DEFINE_PER_CPU(struct futex_hold, futex_holds);
DEFINE_STATIC_KEY_FALSE(futex_hold_timed);

void __futex_hold_end(u64 start)
{
	u64 held = local_clock() - start;

	this_cpu_inc(futex_holds.count);
	this_cpu_add(futex_holds.total, held);
	if (held > this_cpu_read(futex_holds.longest))
		this_cpu_write(futex_holds.longest, held);
}

static int futex_hold_show(struct seq_file *m, void *unused)
{
	struct futex_hold sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		struct futex_hold *hold = per_cpu_ptr(&futex_holds, cpu);

		sum.count += hold->count;
		sum.total += hold->total;
		sum.longest = max(sum.longest, hold->longest);
	}
	seq_printf(m, "%llu %llu %llu\n", sum.count, sum.total, sum.longest);
	return 0;
}

static ssize_t futex_hold_write(struct file *file, const char __user *text,
				size_t size, loff_t *pos)
{
	int cpu, err;
	bool on;

	err = kstrtobool_from_user(text, size, &on);
	if (err)
		return err;

	static_branch_disable(&futex_hold_timed);
	if (on) {
		for_each_possible_cpu(cpu)
			per_cpu(futex_holds, cpu) = (struct futex_hold){};
		static_branch_enable(&futex_hold_timed);
	}
	return size;
}
DEFINE_SHOW_STORE_ATTRIBUTE(futex_hold);

static int wake_q_depths_show(struct seq_file *m, void *unused)
{
	DEFINE_WAKE_Q(queue);
	u32 queued, resumed;

	wake_q_add(&queue, current);
	queued = this_cpu_read(pv_slice.depth);
	schedule_timeout_uninterruptible(1);
	resumed = this_cpu_read(pv_slice.depth);
	wake_up_q(&queue);
	seq_printf(m, "%u %u %u\n", queued, resumed, this_cpu_read(pv_slice.depth));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(wake_q_depths);

static int __init pv_slice_stats_init(void)
{
	debugfs_create_file("wake_q_depths", 0400, NULL, NULL, &wake_q_depths_fops);
	debugfs_create_file("futex_hold", 0600, NULL, NULL, &futex_hold_fops);
	return 0;
}
late_initcall(pv_slice_stats_init);
