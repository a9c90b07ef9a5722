/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM's hooks for paravirtual slice extension. */
#ifndef ARCH_X86_KVM_SLICE_H
#define ARCH_X86_KVM_SLICE_H

#include <linux/kvm_host.h>

#include "yield.h"

#ifdef CONFIG_KVM_SLICE

int kvm_slice_version(struct kvm *kvm);
int kvm_slice_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int kvm_slice_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
unsigned long kvm_slice_hypercall(struct kvm_vcpu *vcpu, unsigned long op);
void kvm_slice_reset(struct kvm_vcpu *vcpu);
void kvm_slice_update(struct kvm_vcpu *vcpu);
void kvm_slice_preempted(struct kvm_vcpu *vcpu);
void kvm_slice_run_end(struct kvm_vcpu *vcpu);
void __kvm_slice_exit_done(struct kvm_vcpu *vcpu);

/* Comes before kvm_yield_exit_done(). */
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu)
{
	if (vcpu->arch.slice.gives_back || kvm_yield_may_be_waiting(vcpu))
		__kvm_slice_exit_done(vcpu);
}

#else

static inline int kvm_slice_version(struct kvm *kvm) { return 0; }
static inline void kvm_slice_reset(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_update(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_preempted(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_run_end(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu) { }

#endif /* CONFIG_KVM_SLICE */
#endif /* ARCH_X86_KVM_SLICE_H */
