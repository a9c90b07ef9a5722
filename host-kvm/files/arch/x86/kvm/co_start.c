// SPDX-License-Identifier: GPL-2.0-only
/* Co-start: tells the scheduler whose turn a vCPU's should be too. */
#include <linux/kvm_host.h>
#include <linux/sched/task.h>

#include "slice.h"

KVM_SLICE_SWITCH(co_start, SCHED_SLICE_CO_START,
		 "Let vCPUs that wait for each other run together (needs ranked_yield)");

/* KVM_REQ_CO_START: @me is at the start of a turn, and invites its siblings. */
void kvm_co_start(struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, me->kvm) {
		struct task_struct *task;

		if (vcpu == me || !READ_ONCE(vcpu->wants_to_run))
			continue;

		task = kvm_vcpu_get_task(vcpu);
		if (task) {
			sched_slice_claim(task, SCHED_CLAIM_TURN, 0, 0);
			put_task_struct(task);
		}
		cond_resched();
	}
}
