/* SPDX-License-Identifier: GPL-2.0-only */
/* A vCPU as the scheduler's client, and the host's switches. */
#ifndef ARCH_X86_KVM_SLICE_CLIENT_H
#define ARCH_X86_KVM_SLICE_CLIENT_H

#include <linux/kvm_host.h>
#include <linux/moduleparam.h>

#ifdef CONFIG_KVM_SLICE

/* slice_switch.c */
extern const struct kernel_param_ops kvm_slice_switch_ops;

#define KVM_SLICE_SWITCH(name, mechanism, description)				\
	module_param_cb(name, &kvm_slice_switch_ops, (void *)(mechanism), 0644);	\
	MODULE_PARM_DESC(name, description)

void kvm_slice_offer(unsigned int mechanisms);
void kvm_slice_switch(unsigned int mechanism, bool on);

/* slice_client.c */
void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu);
void kvm_slice_attach(struct kvm_vcpu *vcpu);
void kvm_slice_detach(void);

/* Does the vCPU that the current task is running get @mechanism? */
static inline bool kvm_slice_gets(unsigned int mechanism)
{
	return sched_slice_policy(current) & mechanism;
}

static inline struct kvm_vcpu *kvm_slice_vcpu(struct sched_slice_client *client)
{
	return container_of(client, struct kvm_vcpu, arch.slice.client);
}

#else

static inline void kvm_slice_offer(unsigned int mechanisms) { }
static inline void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_attach(struct kvm_vcpu *vcpu) { }
static inline void kvm_slice_detach(void) { }

#endif /* CONFIG_KVM_SLICE */
#endif /* ARCH_X86_KVM_SLICE_CLIENT_H */
