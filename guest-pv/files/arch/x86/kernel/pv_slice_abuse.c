// SPDX-License-Identifier: GPL-2.0-only
/*
 * Behaves as a hostile guest would, to test a host's bounds.  Each write of a
 * mask of ABUSE_* to <debugfs>/pv_slice_abuse does so for a millisecond, on the
 * writer's CPU.  It uses a record of its own, so this kernel stays sound.
 */
#include <linux/debugfs.h>
#include <linux/kvm_para.h>
#include <linux/prandom.h>
#include <linux/pv_slice.h>
#include <linux/sched/clock.h>

#include <asm/msr.h>
#include <asm/smp.h>

#define ABUSE_HOLD	BIT(0)	/* always ask */
#define ABUSE_LATE	BIT(1)	/* give back at the last moment, to dodge back-off */
#define ABUSE_BOOST	BIT(2)	/* name each sibling in turn, as fast as possible */
#define ABUSE_NOISE	BIT(3)	/* write random bytes, and make random calls */

#define ABUSE_BURST_NS	NSEC_PER_MSEC
#define ABUSE_LATE_NS	(25 * NSEC_PER_USEC)

static DEFINE_PER_CPU_ALIGNED(struct kvm_slice, abuse_record);

static void abuse_noise(struct kvm_slice *record, struct rnd_state *random)
{
	u32 noise = prandom_u32_state(random);

	prandom_bytes_state(random, record->reserved, sizeof(record->reserved));
	record->depth = noise;
	record->pad = noise;
	record->waiting_for = noise;
	/* The host may write there, so it is either in the record or nowhere. */
	record->user_word = noise & 1 ? slow_virt_to_phys(record->reserved) :
					BIT_ULL(62) | noise;
	kvm_hypercall1(KVM_HC_SLICE, noise | KVM_SLICE_WAIT);
	kvm_hypercall1(KVM_HC_SLICE, KVM_SLICE_WAIT);
}

static void abuse_boost(struct kvm_slice *record, int cpu)
{
	u32 apic_id = per_cpu(x86_cpu_to_apicid, cpu);

	record->waiting_for = apic_id + 1;
	kvm_hypercall1(KVM_HC_SLICE, KVM_SLICE_WAIT);
	kvm_hypercall1(KVM_HC_SCHED_YIELD, apic_id);
}

static void abuse_late(void)
{
	u64 until = local_clock() + ABUSE_LATE_NS;

	while (local_clock() < until)
		;
	kvm_hypercall1(KVM_HC_SLICE, KVM_SLICE_GIVE_BACK);
}

static int abuse_burst(void *unused, u64 modes)
{
	struct rnd_state random;
	struct kvm_slice *record;
	unsigned int round;
	u64 until;

	if (!pv_slice_active())
		return -ENODEV;

	guard(preempt)();
	record = this_cpu_ptr(&abuse_record);
	memset(record, 0, sizeof(*record));
	if (wrmsrq_safe(MSR_KVM_SLICE, slow_virt_to_phys(record) | KVM_SLICE_ENABLED))
		return -ENODEV;

	until = local_clock() + ABUSE_BURST_NS;
	prandom_seed_state(&random, until);
	for (round = 0; local_clock() < until; round++) {
		if (modes & ABUSE_HOLD)
			WRITE_ONCE(record->depth, 1);
		if ((modes & ABUSE_LATE) && READ_ONCE(record->granted))
			abuse_late();
		if (modes & ABUSE_BOOST)
			abuse_boost(record, round % nr_cpu_ids);
		if (modes & ABUSE_NOISE)
			abuse_noise(record, &random);
	}
	pv_slice_cpu_online();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(abuse_fops, NULL, abuse_burst, "%llu\n");

static int __init abuse_init(void)
{
	debugfs_create_file_unsafe("pv_slice_abuse", 0200, NULL, NULL, &abuse_fops);
	return 0;
}
late_initcall(abuse_init);
