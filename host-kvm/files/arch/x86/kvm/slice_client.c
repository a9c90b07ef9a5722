// SPDX-License-Identifier: GPL-2.0-only
/*
 * A vCPU as the scheduler's client: makes its process known, passes claims on,
 * and counts what becomes of them.  See Documentation/virt/kvm/x86/slice.rst.
 */
#include <linux/kvm_host.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>

#include "slice.h"

#define CREATE_TRACE_POINTS
#include "slice_trace.h"

/* The scheduler's answer about a vCPU stands for this long, or until it is met. */
#define CLAIM_REPEAT_NS		(100 * NSEC_PER_USEC)

/*
 * Makes a claim for whichever thread last ran @target.  That takes the lock of its
 * runqueue, which a guest must not be able to do at will.  So an answer that still
 * stands is given again, and @repeated says so.
 */
enum sched_slice_borrow kvm_slice_claim(struct kvm_vcpu *target, enum sched_slice_reason reason,
					u64 ns, unsigned int flags, bool *repeated)
{
	struct kvm_slice_answer *last = &target->arch.slice.asked[reason];
	enum sched_slice_borrow result = READ_ONCE(last->result);
	struct task_struct *task;
	u64 now = local_clock();

	/* Unsigned, so that clocks which differ between CPUs delay nothing. */
	*repeated = READ_ONCE(last->until) - now <= CLAIM_REPEAT_NS;
	/* A waiter on the same CPU has yet to give way. */
	if (result == SCHED_BORROW_ACCEPTED && READ_ONCE(target->cpu) == raw_smp_processor_id())
		*repeated = false;
	if (*repeated)
		return result;

	task = kvm_vcpu_get_task(target);
	if (!task)
		return SCHED_BORROW_NEEDLESS;

	result = sched_slice_claim(task, reason, ns, flags);
	put_task_struct(task);

	if (result != SCHED_BORROW_NEEDLESS) {
		WRITE_ONCE(last->result, result);
		WRITE_ONCE(last->until, now + CLAIM_REPEAT_NS);
	}
	return result;
}

static void kvm_slice_event(struct sched_slice_client *client,
			    enum sched_slice_event event)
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
	case SCHED_SLICE_BORROWED:
		vcpu->stat.borrowed_runs++;
		break;
	case SCHED_SLICE_BOOSTED:
		vcpu->stat.wake_boosts++;
		vcpu->stat.io_thread_boosts += sched_slice_take_boosts(vcpu->arch.slice.process);
		break;
	case SCHED_SLICE_BOOST_REFUSED:
		vcpu->stat.wake_boosts_refused++;
		break;
	case SCHED_SLICE_TURN_BEGUN:
		vcpu->stat.co_starts++;
		kvm_make_request(KVM_REQ_CO_START, vcpu);
		break;
	case SCHED_SLICE_TURN_JOINED:
		vcpu->stat.co_started_runs++;
		break;
	case SCHED_SLICE_MOVED:
		vcpu->stat.spread_moves++;
		break;
	}

	/* Its claim has been met, so the next one is news. */
	if (event == SCHED_SLICE_BORROWED || event == SCHED_SLICE_BOOSTED ||
	    event == SCHED_SLICE_TURN_JOINED) {
		WRITE_ONCE(vcpu->arch.slice.asked[SCHED_CLAIM_WAITED_FOR].until, 0);
		WRITE_ONCE(vcpu->arch.slice.asked[SCHED_CLAIM_GIVEN_WORK].until, 0);
	}

	if (granted != vcpu->arch.slice.granted) {
		WRITE_ONCE(vcpu->arch.slice.granted, granted);
		kvm_make_request(KVM_REQ_SLICE_UPDATE, vcpu);
	}
}

/* A vCPU counts towards the process that creates it, until it is destroyed. */
void kvm_slice_vcpu_create(struct kvm_vcpu *vcpu)
{
	vcpu->arch.slice.client.event = kvm_slice_event;
	vcpu->arch.slice.process = get_task_struct(current);
	sched_slice_widen(current, 1);
}

void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu)
{
	sched_slice_widen(vcpu->arch.slice.process, -1);
	put_task_struct(vcpu->arch.slice.process);
}

void kvm_slice_run_begin(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	vcpu->stat.io_thread_boosts += sched_slice_take_boosts(slice->process);
	sched_slice_attach(&slice->client);
}

void kvm_slice_run_end(struct kvm_vcpu *vcpu)
{
	/* A grant covers the guest's critical section, not the VMM's work. */
	guard(preempt)();
	if (READ_ONCE(vcpu->arch.slice.granted))
		sched_slice_give_back();
	sched_slice_attach(NULL);
	vcpu->arch.slice.wait = 0;
	vcpu->arch.slice.named = 0;
	vcpu->arch.slice.gives_back = false;
}
