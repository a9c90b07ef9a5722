/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM's hooks into slice.c, yield.c and boost.c. */
#ifndef ARCH_X86_KVM_SLICE_H
#define ARCH_X86_KVM_SLICE_H

#include <linux/kvm_host.h>
#include <asm/kvm_slice.h>

#ifdef CONFIG_KVM_SLICE

#define KVM_SLICE_TODO_GIVE_BACK	BIT(0)
#define KVM_SLICE_TODO_SPIN_KERNEL	BIT(1)
#define KVM_SLICE_TODO_SPIN_USER	BIT(2)
#define KVM_SLICE_TODO_NAMED		BIT(3)

/* What the guest has written, read once.  None of it is trusted. */
struct kvm_slice_view {
	u32 depth;
	u32 waiting_for;
	gpa_t user_gpa;
	u16 user_word;
};

int kvm_slice_version(struct kvm *kvm);
int kvm_slice_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int kvm_slice_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
unsigned long kvm_slice_hypercall(struct kvm_vcpu *vcpu, unsigned long op);
void kvm_slice_reset(struct kvm_vcpu *vcpu);
void kvm_slice_run_begin(struct kvm_vcpu *vcpu);
void kvm_slice_run_end(struct kvm_vcpu *vcpu);
void kvm_slice_update(struct kvm_vcpu *vcpu);
void kvm_slice_preempted(struct kvm_vcpu *vcpu);
struct kvm_slice_view kvm_slice_peek(struct kvm_vcpu *vcpu);
void __kvm_slice_exit_done(struct kvm_vcpu *vcpu);

void kvm_yield_exit_done(struct kvm_vcpu *vcpu, u8 todo);
bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, bool waiting);

typedef enum sched_slice_borrow (*kvm_slice_claim_fn)(struct task_struct *task, u64 ns);
enum sched_slice_borrow kvm_slice_claim(struct kvm_vcpu *target, kvm_slice_claim_fn claim,
					u64 ns);

extern bool kvm_ranked_yield;
extern const struct kernel_param_ops kvm_boost_switch_ops;

void kvm_boost_first_run(struct kvm_vcpu *vcpu);
void kvm_boost_vcpu_destroy(struct kvm_vcpu *vcpu);
void __kvm_boost_interrupted(struct kvm_vcpu *vcpu);
void kvm_boost_waited(void);
void kvm_boost_co_start(struct kvm_vcpu *vcpu);

static inline void kvm_boost_interrupted(struct kvm_vcpu *vcpu)
{
	if (READ_ONCE(vcpu->preempted))
		__kvm_boost_interrupted(vcpu);
}

/* An exit has been handled in full, and the vCPU stays in KVM_RUN. */
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu)
{
	if (vcpu->arch.slice.todo || vcpu->arch.slice.spinning ||
	    vcpu->arch.mp_state == KVM_MP_STATE_HALTED)
		__kvm_slice_exit_done(vcpu);
}

#else

static inline int kvm_slice_version(struct kvm *kvm) { return 0; }
static inline void kvm_slice_reset(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_run_begin(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_run_end(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_update(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_preempted(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_exit_done(struct kvm_vcpu *vcpu) { }
static inline void kvm_boost_vcpu_destroy(struct kvm_vcpu *vcpu) { }
static inline void kvm_boost_interrupted(struct kvm_vcpu *vcpu) { }

static inline bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, bool waiting)
{
	return false;
}

#endif /* CONFIG_KVM_SLICE */
#endif /* ARCH_X86_KVM_SLICE_H */
