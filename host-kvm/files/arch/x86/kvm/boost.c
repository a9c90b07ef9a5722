// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake boost: tells the scheduler which waiting vCPU has been given work.
 *
 * A wake-up needs nothing from here.  The scheduler sees it in any thread of the
 * process, whether an interrupt was injected or posted.
 */
#include <linux/kvm_host.h>

#include "slice.h"

KVM_SLICE_SWITCH(wake_boost, SCHED_SLICE_WAKE_BOOST,
		 "Run a VM's threads as soon as they have work (needs ranked_yield)");

/* An interrupt is about to reach @vcpu, which is waiting for a CPU.  Any context. */
void __kvm_boost_interrupted(struct kvm_vcpu *vcpu)
{
	bool repeated;

	/* Finding its thread takes a lock that may sleep there. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		return;

	if (kvm_slice_gets(vcpu, SCHED_SLICE_WAKE_BOOST))
		kvm_slice_claim(vcpu, SCHED_CLAIM_GIVEN_WORK, SCHED_SLICE_MAX_BORROW_NS,
				SCHED_CLAIM_ANSWER, &repeated);
}
