/* SPDX-License-Identifier: GPL-2.0-only */
/* What the slice tests use of a later selftest library. */
#ifndef SELFTEST_KVM_SLICE_BACKPORT_H
#define SELFTEST_KVM_SLICE_BACKPORT_H

#include "kvm_util.h"
#include "svm_util.h"
#include "vmx.h"

#define kvm_random_state	guest_random_state
#define new_kvm_random_state	new_guest_random_state
#define kvm_random_u32		guest_random_u32

#define APIC_SELF_IPI		0x3f0

#define vcpu_get_stat(vcpu, stat)	vcpu_get_named_stat(vcpu, #stat)

static inline void sti(void)
{
	asm volatile("sti");
}

/* This library leaves a nested guest's stack to the test. */
static u64 nested_stack[64] __maybe_unused;

#define prepare_vmcs(vmx, code)		prepare_vmcs(vmx, code, &nested_stack[64])
#define generic_svm_setup(svm, code)	generic_svm_setup(svm, code, &nested_stack[64])

/* By vCPU id.  Opening one waits for KVM_RUN to end, so it is done beforehand. */
static int stats_fds[256];

static inline struct kvm_vm *vm_create_with_stats(int nr_vcpus, void *code,
						  struct kvm_vcpu *vcpus[])
{
	struct kvm_vm *vm = vm_create_with_vcpus(nr_vcpus, code, vcpus);
	int i;

	for (i = 0; i < nr_vcpus; i++) {
		if (stats_fds[i])
			close(stats_fds[i]);
		stats_fds[i] = vcpu_get_stats_fd(vcpus[i]);
	}
	return vm;
}

#define vm_create_with_vcpus	vm_create_with_stats

static inline u64 vcpu_get_named_stat(struct kvm_vcpu *vcpu, const char *name)
{
	int fd = stats_fds[vcpu->id];
	struct kvm_stats_header header;
	struct kvm_stats_desc *all;
	uint64_t value;
	int i;

	read_stats_header(fd, &header);
	all = read_stats_descriptors(fd, &header);
	for (i = 0; strcmp(get_stats_descriptor(all, i, &header)->name, name); i++)
		TEST_ASSERT(i + 1 < header.num_desc, "There is no statistic %s", name);

	read_stat_data(fd, &header, get_stats_descriptor(all, i, &header), &value, 1);
	free(all);
	return value;
}

#endif /* SELFTEST_KVM_SLICE_BACKPORT_H */
