/* SPDX-License-Identifier: GPL-2.0-only */
/* What a vCPU keeps for slice.c, yield.c and boost.c. */
#ifndef _ASM_X86_KVM_SLICE_HOST_H
#define _ASM_X86_KVM_SLICE_HOST_H

#include <linux/kvm_types.h>
#include <linux/sched/slice.h>

/**
 * struct kvm_vcpu_slice - written by the vCPU's own thread, or while it is not
 *	running; @retry_at by anyone
 * @client: answers the scheduler during KVM_RUN
 * @process: a thread of the process that it counts towards, with a reference
 * @msr_val: MSR_KVM_SLICE
 * @cache: where the record is
 * @cached: @cache matches @msr_val and is not being changed
 * @granted: the scheduler has given a grant
 * @published: the record may say so
 * @holder: the vCPU was in a critical section when it was last preempted
 * @spinning: the vCPU's last exit was to say that it is waiting
 * @spinning_in_user: and that was a PAUSE loop in user mode
 * @leads: it has begun a turn, and not yet asked its siblings to join
 * @todo: KVM_SLICE_TODO_*, to be done when the exit has been handled
 * @next_index: where its next search for a target starts
 * @retry_at: local_clock() before which nobody should ask to borrow for it
 */
struct kvm_vcpu_slice {
	struct sched_slice_client client;
	struct task_struct *process;
	u64 msr_val;
	struct gfn_to_hva_cache cache;
	bool cached;
	bool granted;
	bool published;
	bool holder;
	bool spinning;
	bool spinning_in_user;
	bool leads;
	u8 todo;
	u16 next_index;
	u64 retry_at;
};

#endif /* _ASM_X86_KVM_SLICE_HOST_H */
