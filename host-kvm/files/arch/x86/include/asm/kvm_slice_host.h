/* SPDX-License-Identifier: GPL-2.0-only */
/* What a vCPU keeps for slice_client.c, yield.c and slice.c in arch/x86/kvm. */
#ifndef _ASM_X86_KVM_SLICE_HOST_H
#define _ASM_X86_KVM_SLICE_HOST_H

#include <linux/kvm_types.h>
#include <linux/sched/slice.h>

/**
 * struct kvm_vcpu_slice - written by the vCPU's own thread, or by the scheduler;
 *	@answer and @answer_until by anyone
 * @client: answers the scheduler during KVM_RUN
 * @process: a thread of the process that it counts towards, with a reference, or
 *	NULL until it has run
 * @answer_until: the local_clock() up to which @answer stands
 * @answer: the last answer to a request that it be run, an enum sched_slice_borrow
 * @named: one more than the APIC ID that this exit is waiting for, or zero
 * @next_index: where its next search for a target starts
 * @wait: KVM_WAIT_*, if this exit is to say that it is waiting
 * @spinning: its last exit was such a one
 * @had_cause: see kvm_yield_had_cause()
 * @search_goes_on: see kvm_yield_search_goes_on()
 * @holder: it was in a critical section when it was last preempted
 * @granted: the scheduler has given a grant
 * @published: the record may say so
 * @gives_back: this exit ends the grant
 * @cached: @cache matches @msr_val and is not being changed
 * @msr_val: MSR_KVM_SLICE
 * @cache: where the record is
 */
struct kvm_vcpu_slice {
	struct sched_slice_client client;
	struct task_struct *process;
	u64 answer_until;
	u32 answer;
	u32 named;
	u16 next_index;
	u8 wait;
	bool spinning;
	bool had_cause;
	bool search_goes_on;
	bool holder;
	bool granted;
	bool published;
	bool gives_back;
	bool cached;
	u64 msr_val;
	struct gfn_to_hva_cache cache;
};

#endif /* _ASM_X86_KVM_SLICE_HOST_H */
