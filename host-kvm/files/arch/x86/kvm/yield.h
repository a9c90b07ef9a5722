/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM's hooks for ranked yield. */
#ifndef ARCH_X86_KVM_YIELD_H
#define ARCH_X86_KVM_YIELD_H

#include <linux/kvm_host.h>

#ifdef CONFIG_KVM_SLICE

#define KVM_WAIT_IN_KERNEL	BIT(0)
#define KVM_WAIT_IN_USER	BIT(1)
#define KVM_WAIT_FOR_NAMED	BIT(2)

bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, unsigned long apic_id, bool waiting);
void __kvm_yield_exit_done(struct kvm_vcpu *vcpu);

static inline bool kvm_yield_may_be_waiting(struct kvm_vcpu *vcpu)
{
	return vcpu->arch.slice.wait || vcpu->arch.mp_state == KVM_MP_STATE_HALTED;
}

/* An exit has been handled in full, and the vCPU stays in KVM_RUN. */
static inline void kvm_yield_exit_done(struct kvm_vcpu *vcpu)
{
	if (kvm_yield_may_be_waiting(vcpu) || vcpu->arch.slice.spinning)
		__kvm_yield_exit_done(vcpu);
}

/* The vCPU leaves KVM_RUN. */
static inline void kvm_yield_run_end(struct kvm_vcpu *vcpu)
{
	vcpu->arch.slice.wait = 0;
	vcpu->arch.slice.named = 0;
}

/*
 * Did the vCPU's last spin find a sibling that was waiting for a CPU?  Then its
 * PAUSE window should shrink.  Stock KVM shrinks it when the spinner is scheduled
 * in again, but ranked yield leaves the spinner its CPU.
 */
static inline bool kvm_yield_had_cause(struct kvm_vcpu *vcpu)
{
	return vcpu->arch.slice.had_cause;
}

/*
 * Did that spin's search stop short of the VM's last vCPU?  Then the window should not
 * grow yet.  It would double at each part of a wide VM, and exits would soon cease.
 */
static inline bool kvm_yield_search_goes_on(struct kvm_vcpu *vcpu)
{
	return vcpu->arch.slice.search_goes_on;
}

#else

static inline void kvm_yield_exit_done(struct kvm_vcpu *vcpu) { }
static inline void kvm_yield_run_end(struct kvm_vcpu *vcpu) { }
static inline bool kvm_yield_had_cause(struct kvm_vcpu *vcpu) { return false; }
static inline bool kvm_yield_search_goes_on(struct kvm_vcpu *vcpu) { return false; }

static inline bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, unsigned long apic_id, bool waiting)
{
	return false;
}

#endif /* CONFIG_KVM_SLICE */
#endif /* ARCH_X86_KVM_YIELD_H */
