/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The paravirtual slice ABI, shared by the host, the guest, the VMM and tests.
 * See Documentation/virt/kvm/x86/slice.rst.
 */
#ifndef _UAPI_ASM_X86_KVM_SLICE_H
#define _UAPI_ASM_X86_KVM_SLICE_H

#include <linux/types.h>

/* In EAX of KVM_CPUID_FEATURES.  Never in KVM_GET_SUPPORTED_CPUID. */
#define KVM_FEATURE_PV_SLICE		23

/* For KVM_CHECK_EXTENSION, which returns KVM_SLICE_VERSION. */
#define KVM_CAP_X86_PV_SLICE		0x4b564d70

/* The record's guest-physical address, and the enable bit. */
#define MSR_KVM_SLICE			0x4b564d70
#define KVM_SLICE_ENABLED		0x01ULL
#define KVM_SLICE_RESERVED		0x3eULL

/* Read-only: the magic number in bits 63:32, the version in bits 31:0. */
#define MSR_KVM_SLICE_ID		0x4b564d71
#define KVM_SLICE_MAGIC			0x534c4943	/* "SLIC" */
#define KVM_SLICE_VERSION		2

/* The hypercall, and its first argument. */
#define KVM_HC_SLICE			0x4b564d70
#define KVM_SLICE_GIVE_BACK		0
#define KVM_SLICE_WAIT			1

/* In the 16-bit word at @user_word: what asks, and what the host answers. */
#define KVM_SLICE_USER_REQUEST		0x00ff
#define KVM_SLICE_USER_GUEST_GRANT	0x0100
#define KVM_SLICE_USER_HOST_GRANT	0x0200

/**
 * struct kvm_slice - one vCPU's record, aligned to its size
 * @depth: written by the guest: how many critical sections are open
 * @waiting_for: written by the guest: the awaited APIC ID plus one, or zero
 * @granted: written by the host: 1 while the vCPU runs on an extension
 * @pad: zeroed by the guest before it enables the record
 * @user_word: since version 2, written by the guest: the guest-physical address
 *	of the running thread's control word, or zero
 * @reserved: zeroed by the guest before it enables the record
 *
 * The host touches the record only while this vCPU is not executing, so
 * program order is all the ordering that either side needs.
 */
struct kvm_slice {
	__u32 depth;
	__u32 waiting_for;
	__u32 granted;
	__u32 pad;
	__u64 user_word;
	__u32 reserved[10];
};

#endif /* _UAPI_ASM_X86_KVM_SLICE_H */
