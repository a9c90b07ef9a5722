/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM's hooks for the mechanisms of Documentation/virt/kvm/x86/slice.rst. */
#ifndef ARCH_X86_KVM_SLICE_H
#define ARCH_X86_KVM_SLICE_H

#include <linux/kvm_host.h>
#include <linux/moduleparam.h>

#ifdef CONFIG_KVM_SLICE

/* slice_switch.c */
extern const struct kernel_param_ops kvm_slice_switch_ops;

#define KVM_SLICE_SWITCH(name, mechanism, description)				\
	module_param_cb(name, &kvm_slice_switch_ops, (void *)(mechanism), 0644);	\
	MODULE_PARM_DESC(name, description)

void kvm_slice_offer(unsigned int mechanism);
void kvm_slice_switch(unsigned int mechanism, bool on);

static inline bool kvm_slice_gets(struct kvm_vcpu *vcpu, unsigned int mechanism)
{
	return sched_slice_policy(vcpu->arch.slice.process) & mechanism;
}

/* slice_client.c */
void kvm_slice_vcpu_create(struct kvm_vcpu *vcpu);
void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu);
void kvm_slice_run_begin(struct kvm_vcpu *vcpu);
void kvm_slice_run_end(struct kvm_vcpu *vcpu);
enum sched_slice_borrow kvm_slice_claim(struct kvm_vcpu *target, enum sched_slice_reason reason,
					u64 ns, unsigned int flags, bool *repeated);

static inline struct kvm_vcpu *kvm_slice_vcpu(struct sched_slice_client *client)
{
	return container_of(client, struct kvm_vcpu, arch.slice.client);
}

/* yield.c */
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

/* Did the vCPU's last spin find a sibling that was waiting for a CPU? */
static inline bool kvm_yield_had_cause(struct kvm_vcpu *vcpu)
{
	return vcpu->arch.slice.had_cause;
}

/* boost.c */
void __kvm_boost_interrupted(struct kvm_vcpu *vcpu);

static inline void kvm_boost_interrupted(struct kvm_vcpu *vcpu)
{
	/* Preempted, or woken earlier and not yet run.  A wake-up needs no help. */
	if (READ_ONCE(vcpu->ready))
		__kvm_boost_interrupted(vcpu);
}

/* co_start.c */
void kvm_co_start(struct kvm_vcpu *vcpu);

/* slice.c */
int kvm_slice_version(struct kvm *kvm);
int kvm_slice_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int kvm_slice_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
unsigned long kvm_slice_hypercall(struct kvm_vcpu *vcpu, unsigned long op);
void kvm_slice_reset(struct kvm_vcpu *vcpu);
void kvm_slice_check_memslot(struct kvm_memory_slot *slot);
void kvm_slice_update(struct kvm_vcpu *vcpu);
void kvm_slice_preempted(struct kvm_vcpu *vcpu);
void __kvm_slice_exit_done(struct kvm_vcpu *vcpu);

/* Comes before kvm_yield_exit_done(). */
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu)
{
	if (vcpu->arch.slice.gives_back || kvm_yield_may_be_waiting(vcpu))
		__kvm_slice_exit_done(vcpu);
}

#else

static inline void kvm_slice_offer(unsigned int mechanism) { }
static inline void kvm_slice_vcpu_create(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_run_begin(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_run_end(struct kvm_vcpu *vcpu) { }
static inline void kvm_yield_exit_done(struct kvm_vcpu *vcpu) { }
static inline bool kvm_yield_had_cause(struct kvm_vcpu *vcpu) { return false; }
static inline void kvm_boost_interrupted(struct kvm_vcpu *vcpu) { }
static inline void kvm_co_start(struct kvm_vcpu *vcpu) { }
static inline int kvm_slice_version(struct kvm *kvm) { return 0; }
static inline void kvm_slice_reset(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_check_memslot(struct kvm_memory_slot *slot) { }
static inline void kvm_slice_update(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_preempted(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu) { }

static inline bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, unsigned long apic_id, bool waiting)
{
	return false;
}

#endif /* CONFIG_KVM_SLICE */
#endif /* ARCH_X86_KVM_SLICE_H */
