// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake boost and co-start: tells the scheduler which processes are VMs, which
 * preempted vCPU has been given work, and whose turn a vCPU's should be too.
 *
 * A wake-up needs nothing from here.  The scheduler sees it in any thread of the
 * process, whether an interrupt was injected or posted.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kvm_host.h>
#include <linux/moduleparam.h>
#include <linux/sched/task.h>

#include "slice.h"

static bool __read_mostly wake_boost = true;

module_param_cb(wake_boost, &kvm_boost_switch_ops, &wake_boost, 0644);
MODULE_PARM_DESC(wake_boost, "Run a VM's threads as soon as they have work (needs ranked_yield)");

static bool __read_mostly co_start = true;
module_param(co_start, bool, 0644);
MODULE_PARM_DESC(co_start, "Let vCPUs that wait for each other run together (needs ranked_yield)");

static bool wake_boost_on(void)
{
	return READ_ONCE(wake_boost) && READ_ONCE(kvm_ranked_yield);
}

static void tell_scheduler(void)
{
	static DEFINE_SPINLOCK(lock);

	/* So that the last caller's answer is the one that stays. */
	spin_lock(&lock);
	sched_slice_boost_wakeups(wake_boost_on());
	spin_unlock(&lock);
}

static int set_switch(const char *val, const struct kernel_param *kp)
{
	int err = param_set_bool(val, kp);

	tell_scheduler();
	return err;
}

const struct kernel_param_ops kvm_boost_switch_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_switch,
	.get = param_get_bool,
};

/* A vCPU counts towards the process that first runs it, until it is destroyed. */
void kvm_boost_first_run(struct kvm_vcpu *vcpu)
{
	vcpu->arch.slice.process = get_task_struct(current);
	sched_slice_widen(current, 1);
	tell_scheduler();
}

void kvm_boost_vcpu_destroy(struct kvm_vcpu *vcpu)
{
	struct task_struct *process = vcpu->arch.slice.process;

	if (!process)
		return;

	sched_slice_widen(process, -1);
	put_task_struct(process);
}

static enum sched_slice_borrow boost(struct task_struct *task, u64 unused)
{
	return sched_slice_boost(task);
}

/* An interrupt has been delivered to @vcpu, which is preempted.  Any context. */
void __kvm_boost_interrupted(struct kvm_vcpu *vcpu)
{
	/* Finding its thread takes a lock that may sleep there. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		return;

	if (wake_boost_on())
		kvm_slice_claim(vcpu, boost, 0);
}

void kvm_boost_waited(void)
{
	if (READ_ONCE(co_start))
		sched_slice_waited();
}

/* @me is about to enter the guest at the start of a turn, and invites its siblings. */
void kvm_boost_co_start(struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, me->kvm) {
		struct task_struct *task;

		if (vcpu == me || !READ_ONCE(vcpu->wants_to_run))
			continue;

		task = kvm_vcpu_get_task(vcpu);
		if (task) {
			sched_slice_join_turn(task);
			put_task_struct(task);
		}
		cond_resched();
	}
}
