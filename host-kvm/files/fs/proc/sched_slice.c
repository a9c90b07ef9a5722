// SPDX-License-Identifier: GPL-2.0-only
/* /proc/PID/sched_slice: the mechanisms of kernel/sched/slice.c that a process gets. */
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/sched/slice.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "internal.h"

static int sched_slice_show(struct seq_file *m, void *unused)
{
	struct task_struct *p __free(put_task) = get_proc_task(m->private);
	int choice;

	if (!p)
		return -ESRCH;

	choice = sched_slice_choice(p);
	if (choice == SCHED_SLICE_DEFAULT)
		seq_puts(m, "policy default\n");
	else
		seq_printf(m, "policy 0x%02x\n", choice);
	seq_printf(m, "effective 0x%02x\n", sched_slice_policy(p));
	return 0;
}

static int sched_slice_parse(const char __user *buf, size_t count, int *choice)
{
	char text[16] = {};

	if (count >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, buf, count))
		return -EFAULT;

	*choice = SCHED_SLICE_DEFAULT;
	if (sysfs_streq(text, "default"))
		return 0;
	return kstrtoint(text, 0, choice) || (*choice & ~SCHED_SLICE_ALL) ? -EINVAL : 0;
}

static ssize_t sched_slice_write(struct file *file, const char __user *buf, size_t count,
				 loff_t *offset)
{
	struct task_struct *p __free(put_task) = get_proc_task(file_inode(file));
	int choice, err;

	if (!p)
		return -ESRCH;
	/* Owning the process is not enough: a VMM must not overrule the operator. */
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_NICE))
		return -EPERM;

	err = sched_slice_parse(buf, count, &choice);
	if (err)
		return err;

	sched_slice_choose(p, choice);
	return count;
}

static int sched_slice_open(struct inode *inode, struct file *file)
{
	return single_open(file, sched_slice_show, inode);
}

const struct file_operations proc_pid_sched_slice_operations = {
	.open		= sched_slice_open,
	.read		= seq_read,
	.write		= sched_slice_write,
	.llseek		= seq_lseek,
	.release	= single_release,
};
