// SPDX-License-Identifier: GPL-2.0-only
/*
 * A vCPU as the scheduler's client: makes its process known, and counts what the
 * scheduler does with it.  See Documentation/virt/kvm/x86/slice.rst.
 */
#include <linux/kvm_host.h>
#include <linux/sched/task.h>

#include "slice_client.h"

#define CREATE_TRACE_POINTS
#include "slice_client_trace.h"

static void kvm_slice_event(struct sched_slice_client *client,
			    enum sched_slice_event event)
{
	struct kvm_vcpu *vcpu = kvm_slice_vcpu(client);

	trace_kvm_slice(vcpu->vcpu_id, event);

	switch (event) {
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
		break;
	case SCHED_SLICE_TURN_JOINED:
		vcpu->stat.co_started_runs++;
		break;
	case SCHED_SLICE_MOVED:
		vcpu->stat.spread_moves++;
		break;
	default:
		break;
	}

	/* It has got a CPU, so the next request for one is news. */
	if (event == SCHED_SLICE_BORROWED || event == SCHED_SLICE_BOOSTED ||
	    event == SCHED_SLICE_TURN_BEGUN || event == SCHED_SLICE_TURN_JOINED)
		WRITE_ONCE(vcpu->arch.slice.answer_until, 0);
}

/* The current task enters the guest.  A vCPU counts towards the process that first does so. */
void kvm_slice_attach(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu_slice *slice = &vcpu->arch.slice;

	if (unlikely(!slice->process)) {
		slice->client.event = kvm_slice_event;
		slice->process = get_task_struct(current);
		sched_slice_widen(current, 1);
	}

	vcpu->stat.io_thread_boosts += sched_slice_take_boosts(slice->process);
	sched_slice_attach(&slice->client);
}

void kvm_slice_detach(void)
{
	sched_slice_attach(NULL);
}

void kvm_slice_vcpu_destroy(struct kvm_vcpu *vcpu)
{
	if (!vcpu->arch.slice.process)
		return;

	sched_slice_widen(vcpu->arch.slice.process, -1);
	put_task_struct(vcpu->arch.slice.process);
}
