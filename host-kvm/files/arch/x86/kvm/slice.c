// SPDX-License-Identifier: GPL-2.0-only
/*
 * Paravirtual slice extension: carries a guest's request not to be preempted
 * inside a critical section to the scheduler, which alone decides, and carries
 * the answer back.  See Documentation/virt/kvm/x86/slice.rst.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/highmem.h>
#include <linux/kvm_host.h>
#include <linux/moduleparam.h>
#include <linux/sched/slice_grant.h>
#include <asm/kvm_slice.h>

#include "cpuid.h"
#include "slice.h"
#include "slice_client.h"
#include "slice_client_trace.h"
#include "smm.h"
#include "x86.h"

#define CREATE_TRACE_POINTS
#include "slice_trace.h"

static_assert(sizeof(struct kvm_slice) == KVM_SLICE_RESERVED + 2);

/* What the guest has written, read once.  None of it is trusted. */
struct kvm_slice_view {
	u32 depth;
	u32 waiting_for;
	gpa_t user_gpa;
	u16 user_word;
};

static unsigned int __read_mostly slice_ns = 50 * NSEC_PER_USEC;

static int set_slice_ns(const char *val, const struct kernel_param *kp)
{
	int err = param_set_uint_minmax(val, kp, 0, SCHED_SLICE_MAX_GRANT_NS);

	kvm_slice_switch(SCHED_SLICE_GRANTS, slice_ns);
	return err;
}

static const struct kernel_param_ops slice_ns_ops = {
	.set = set_slice_ns,
	.get = param_get_uint,
};
module_param_cb(slice_ns, &slice_ns_ops, &slice_ns, 0644);
MODULE_PARM_DESC(slice_ns, "Length of a slice extension in ns, at most 100000 (0 is off)");

int kvm_slice_version(struct kvm *kvm)
{
	/* KVM cannot read a confidential guest's record. */
	if (kvm && kvm->arch.vm_type != KVM_X86_DEFAULT_VM)
		return 0;

	return KVM_SLICE_VERSION;
}

/* Not guest_pv_has(), which is true for everything unless CPUID is enforced. */
static bool kvm_slice_exposed(struct kvm_vcpu *vcpu)
{
	return (vcpu->arch.pv_cpuid.features & BIT(KVM_FEATURE_PV_SLICE)) &&
	       kvm_slice_version(vcpu->kvm) && !vcpu->arch.guest_state_protected;
}

/* Where @gpa is mapped, or zero unless it is memory in which we can answer. */
static unsigned long kvm_slice_hva(struct kvm *kvm, gpa_t gpa)
{
	unsigned long hva = gfn_to_hva(kvm, gpa_to_gfn(gpa));

	return kvm_is_error_hva(hva) ? 0 : hva + offset_in_page(gpa);
}

/*
 * Reads within one page, under a runqueue's lock and from where the guest says.
 * So it must not fault, nor touch a device, which could stall the host.  The VMM
 * can map one at any time, but a device has no page to take a reference to.
 */
static bool kvm_slice_read(void *to, unsigned long hva, size_t size)
{
	struct page *page;

	if (!hva || !get_user_page_fast_only(hva, 0, &page))
		return false;

	memcpy_from_page(to, page, offset_in_page(hva), size);
	put_page(page);
	return true;
}

/* Is @gpa in writable RAM?  This may sleep. */
static bool kvm_slice_is_ram(struct kvm *kvm, gpa_t gpa)
{
	unsigned long hva = kvm_slice_hva(kvm, gpa);
	struct page *page;

	if (!hva || get_user_pages_fast(hva, 1, FOLL_WRITE, &page) != 1)
		return false;

	put_page(page);
	return true;
}

/* Reads a thread's control word, which can be anywhere, without faulting. */
static u16 kvm_slice_peek_user(struct kvm *kvm, gpa_t gpa)
{
	u16 word;

	if (!gpa || !IS_ALIGNED(gpa, sizeof(word)) ||
	    !kvm_slice_read(&word, kvm_slice_hva(kvm, gpa), sizeof(word)))
		return 0;
	return word;
}

static void kvm_slice_peek_record(struct kvm_vcpu *vcpu, struct kvm_slice_view *view)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;
	struct kvm_slice record;

	if (kvm_memslots(vcpu->kvm)->generation != slice->cache.generation) {
		kvm_make_request(KVM_REQ_SLICE_UPDATE, vcpu);
		return;
	}
	if (!READ_ONCE(slice->cached) ||
	    !kvm_slice_read(&record, slice->cache.hva, offsetof(struct kvm_slice, reserved)))
		return;

	view->depth = record.depth;
	view->waiting_for = record.waiting_for;
	view->user_gpa = record.user_word;
	view->user_word = kvm_slice_peek_user(vcpu->kvm, record.user_word);
}

/*
 * Reads the guest's half of the record, from the vCPU's own thread in any
 * context.  A record that is off, unmapped or swapped out reads as zeroes.
 */
static struct kvm_slice_view kvm_slice_peek(struct kvm_vcpu *vcpu)
{
	struct kvm_slice_view view = {};
	int idx;

	if (!(READ_ONCE(vcpu->arch.slice.msr_val) & KVM_SLICE_ENABLED) ||
	    unlikely(current->mm != vcpu->kvm->mm))
		return view;

	idx = srcu_read_lock(&vcpu->kvm->srcu);
	kvm_slice_peek_record(vcpu, &view);
	srcu_read_unlock(&vcpu->kvm->srcu, idx);
	return view;
}

/* A guest kernel that grants a thread's request replaces it with its own bit. */
static bool kvm_slice_user_holds(const struct kvm_slice_view *view)
{
	return view->user_word & (KVM_SLICE_USER_REQUEST | KVM_SLICE_USER_GUEST_GRANT);
}

/*
 * Tells the running thread to yield when it leaves its section, unless its
 * kernel has already.  The guest clears the bit: by the time that a grant ends,
 * the word may belong to something else.
 */
static void kvm_slice_publish_user(struct kvm_vcpu *vcpu)
{
	struct kvm_slice_view view = kvm_slice_peek(vcpu);
	u8 granted = KVM_SLICE_USER_HOST_GRANT >> 8;

	if (!kvm_slice_user_holds(&view))
		return;

	vcpu->stat.slice_user_grants++;
	if (!(view.user_word >> 8))
		kvm_write_guest(vcpu->kvm, view.user_gpa + 1, &granted, sizeof(granted));
}

static void kvm_slice_publish(struct kvm_vcpu *vcpu, u32 granted)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	/* This marks the page dirty.  If it fails, the timer ends the grant. */
	if (!kvm_write_guest_offset_cached(vcpu->kvm, &slice->cache, &granted,
					   offsetof(struct kvm_slice, granted),
					   sizeof(granted)))
		slice->published = granted;
}

/*
 * KVM_REQ_SLICE_UPDATE: brings the record up to date before the guest runs.
 * The scheduler can call back at any point in here; if that changes anything,
 * it makes the request again.
 */
void kvm_slice_update(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;
	bool granted = READ_ONCE(slice->granted);

	if (!(slice->msr_val & KVM_SLICE_ENABLED))
		return;

	if (!slice->cached ||
	    kvm_memslots(vcpu->kvm)->generation != slice->cache.generation) {
		WRITE_ONCE(slice->cached, false);
		/* Both pair with kvm_slice_peek() preempting us on this CPU. */
		barrier();
		if (kvm_gfn_to_hva_cache_init(vcpu->kvm, &slice->cache,
					      slice->msr_val & ~KVM_SLICE_ENABLED,
					      sizeof(struct kvm_slice)) ||
		    !kvm_slice_is_ram(vcpu->kvm, slice->msr_val))
			return;
		barrier();
		WRITE_ONCE(slice->cached, true);
	}

	if (granted != slice->published)
		kvm_slice_publish(vcpu, granted);
	if (granted)
		kvm_slice_publish_user(vcpu);
}

static u64 kvm_slice_request(struct sched_slice_client *client)
{
	struct kvm_vcpu *vcpu = kvm_slice_vcpu(client);
	unsigned int ns = READ_ONCE(slice_ns);
	struct kvm_slice_view view;

	if (!ns)
		return 0;

	view = kvm_slice_peek(vcpu);
	if (!view.depth && !kvm_slice_user_holds(&view))
		return 0;

	vcpu->stat.slice_requests++;

	/* In none of these is the code that asked about to run. */
	if (is_guest_mode(vcpu) || is_smm(vcpu) ||
	    vcpu->arch.mp_state != KVM_MP_STATE_RUNNABLE) {
		vcpu->stat.slice_refused_mode++;
		return 0;
	}
	return ns;
}

static void kvm_slice_answer(struct sched_slice_client *client, enum sched_slice_event event)
{
	struct kvm_vcpu *vcpu = kvm_slice_vcpu(client);
	bool granted = event == SCHED_SLICE_GRANTED;

	trace_kvm_slice(vcpu->vcpu_id, event);

	switch (event) {
	case SCHED_SLICE_GRANTED:
		vcpu->stat.slice_grants++;
		break;
	case SCHED_SLICE_RETURNED:
		vcpu->stat.slice_returns++;
		break;
	case SCHED_SLICE_EXPIRED:
		vcpu->stat.slice_expiries++;
		break;
	case SCHED_SLICE_REVOKED:
		vcpu->stat.slice_revoked++;
		break;
	case SCHED_SLICE_REFUSED_DEBT:
		vcpu->stat.slice_refused_debt++;
		break;
	case SCHED_SLICE_REFUSED_BACKOFF:
		vcpu->stat.slice_refused_backoff++;
		break;
	case SCHED_SLICE_REFUSED_POLICY:
		vcpu->stat.slice_refused_policy++;
		break;
	default:
		break;
	}

	if (granted != vcpu->arch.slice.granted) {
		WRITE_ONCE(vcpu->arch.slice.granted, granted);
		kvm_make_request(KVM_REQ_SLICE_UPDATE, vcpu);
	}
}

static void kvm_slice_set_record(struct kvm_vcpu *vcpu, u64 msr_val)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	WRITE_ONCE(slice->client.answer, kvm_slice_answer);
	WRITE_ONCE(slice->client.request, kvm_slice_request);
	WRITE_ONCE(slice->cached, false);
	WRITE_ONCE(slice->msr_val, msr_val);
	WRITE_ONCE(slice->granted, false);
	/* Whatever the new record says is stale: a migrated grant, perhaps. */
	slice->published = true;
	kvm_make_request(KVM_REQ_SLICE_UPDATE, vcpu);
}

void kvm_slice_reset(struct kvm_vcpu *vcpu)
{
	kvm_slice_set_record(vcpu, 0);
}

int kvm_slice_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	if (!kvm_slice_exposed(vcpu))
		return KVM_MSR_RET_UNSUPPORTED;

	if (msr->index != MSR_KVM_SLICE || (msr->data & KVM_SLICE_RESERVED))
		return 1;

	/*
	 * The VMM may restore the MSR before memory, and resets it when the
	 * old page already belongs to someone else.
	 */
	if (!msr->host_initiated) {
		if ((msr->data & KVM_SLICE_ENABLED) && !kvm_slice_is_ram(vcpu->kvm, msr->data))
			return 1;
		if (slice->cached && slice->published)
			kvm_slice_publish(vcpu, 0);
	}

	kvm_slice_set_record(vcpu, msr->data);
	return 0;
}

int kvm_slice_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	if (!kvm_slice_exposed(vcpu))
		return KVM_MSR_RET_UNSUPPORTED;

	if (msr->index == MSR_KVM_SLICE)
		msr->data = vcpu->arch.slice.msr_val;
	else
		msr->data = (u64)KVM_SLICE_MAGIC << 32 | KVM_SLICE_VERSION;
	return 0;
}

unsigned long kvm_slice_hypercall(struct kvm_vcpu *vcpu, unsigned long op)
{
	if (!kvm_slice_exposed(vcpu))
		return -KVM_ENOSYS;

	switch (op) {
	case KVM_SLICE_GIVE_BACK:
		vcpu->arch.slice.gives_back = true;
		return 0;
	case KVM_SLICE_WAIT:
		vcpu->arch.slice.wait |= KVM_WAIT_FOR_NAMED;
		return 0;
	default:
		return -KVM_EINVAL;
	}
}

void __kvm_slice_exit_done(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	if (kvm_yield_may_be_waiting(vcpu) && !slice->named &&
	    kvm_slice_gets(SCHED_SLICE_YIELD))
		slice->named = kvm_slice_peek(vcpu).waiting_for;
	if (!slice->gives_back)
		return;

	/* Or steal time's preempted flag and PV TLB flush would miss the switch. */
	vcpu->arch.at_instruction_boundary = true;
	slice->gives_back = false;
	sched_slice_give_back();
}

/* A grant covers the guest's critical section, not the VMM's work. */
void kvm_slice_run_end(struct kvm_vcpu *vcpu)
{
	if (READ_ONCE(vcpu->arch.slice.granted))
		sched_slice_give_back();
	vcpu->arch.slice.gives_back = false;
}

/* Counts the same thing whether grants are on, off, refused or expired. */
void kvm_slice_preempted(struct kvm_vcpu *vcpu)
{
	struct kvm_slice_view view = kvm_slice_peek(vcpu);
	bool user = kvm_slice_user_holds(&view);

	WRITE_ONCE(vcpu->arch.slice.holder, view.depth || user);
	if (view.depth || user) {
		vcpu->stat.holder_preemptions++;
		vcpu->stat.user_holder_preemptions += user;
		trace_kvm_holder_preempted(vcpu->vcpu_id, view.depth);
	}
}
