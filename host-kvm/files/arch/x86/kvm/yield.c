// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ranked directed yield: works out which vCPUs a waiting vCPU is most likely
 * waiting for, and asks the scheduler to lend them a CPU.  Nothing here depends
 * on the vendor, and only the first two ranks need the guest's help.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kvm_host.h>
#include <linux/moduleparam.h>
#include <linux/nospec.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>

#include "lapic.h"
#include "slice.h"
#include "slice_trace.h"
#include "x86.h"

/* After a refusal, the target's runqueue is left alone for this long. */
#define YIELD_RETRY_NS		(100 * NSEC_PER_USEC)
/* The most vCPUs that one exit may ask for, besides the one that it names. */
#define YIELD_MAX_TARGETS	8

bool __read_mostly kvm_ranked_yield = true;
module_param_cb(ranked_yield, &kvm_boost_switch_ops, &kvm_ranked_yield, 0644);
MODULE_PARM_DESC(ranked_yield, "Rank the targets of directed yield and lend them a CPU");

static unsigned int __read_mostly borrow_ns = SCHED_SLICE_MAX_BORROW_NS;

static int set_borrow_ns(const char *val, const struct kernel_param *kp)
{
	return param_set_uint_minmax(val, kp, SCHED_SLICE_ANSWER_NS, SCHED_SLICE_MAX_BORROW_NS);
}

static const struct kernel_param_ops borrow_ns_ops = {
	.set = set_borrow_ns,
	.get = param_get_uint,
};
module_param_cb(borrow_ns, &borrow_ns_ops, &borrow_ns, 0644);
MODULE_PARM_DESC(borrow_ns, "Length of a borrowed run in ns, from 50000 to 500000");

/* The lower, the likelier.  The numbers show in the tracepoint. */
enum yield_rank {
	RANK_NAMED,
	RANK_HOLDER,
	RANK_KICKED,
	RANK_INTERRUPT,
	/* From here on it is a guess, and one vCPU is tried at a time. */
	RANK_PREEMPTED,
	RANK_SPINNER,
	RANK_IN_VMM,
	RANK_NONE,
};

static struct kvm_vcpu *vcpu_by_apic_id(struct kvm *kvm, unsigned long apic_id)
{
	struct kvm_apic_map *map;
	struct kvm_lapic *apic;

	guard(rcu)();
	map = rcu_dereference(kvm->arch.apic_map);
	if (!map || apic_id > map->max_apic_id)
		return NULL;

	apic = map->phys_map[array_index_nospec(apic_id, map->max_apic_id + 1)];
	return apic ? apic->vcpu : NULL;
}

static bool has_interrupt_pending(struct kvm_vcpu *vcpu)
{
	if (kvm_test_request(KVM_REQ_NMI, vcpu))
		return true;
	if (!lapic_in_kernel(vcpu))
		return false;

	/* With APICv or AVIC, the interrupt may not have reached the IRR. */
	if (kvm_vcpu_apicv_active(vcpu))
		return kvm_arch_dy_has_pending_interrupt(vcpu);
	return kvm_lapic_find_highest_irr(vcpu) >= 0;
}

/* Everything read here can be stale; a wrong rank costs one borrowed run. */
static enum yield_rank rank_of(struct kvm_vcpu *vcpu, bool kernel_spin)
{
	bool preempted = READ_ONCE(vcpu->preempted);

	/* Its thread may or may not be runnable; the scheduler knows. */
	if (!READ_ONCE(vcpu->wants_to_run))
		return RANK_IN_VMM;
	if (!READ_ONCE(vcpu->ready))
		return RANK_NONE;

	if (preempted && READ_ONCE(vcpu->arch.slice.holder))
		return RANK_HOLDER;
	if (READ_ONCE(vcpu->arch.pv.pv_unhalted))
		return RANK_KICKED;
	if (has_interrupt_pending(vcpu))
		return RANK_INTERRUPT;

	if (!preempted)
		return kvm_arch_dy_runnable(vcpu) ? RANK_PREEMPTED : RANK_NONE;
	if (kernel_spin && !kvm_arch_vcpu_preempted_in_kernel(vcpu))
		return RANK_NONE;
	return READ_ONCE(vcpu->arch.slice.spinning) ? RANK_SPINNER : RANK_PREEMPTED;
}

static bool shares_cpu_with_sibling(struct kvm_vcpu *vcpu)
{
	int cpu = READ_ONCE(vcpu->cpu);
	struct kvm_vcpu *sibling;
	unsigned long i;

	kvm_for_each_vcpu(i, sibling, vcpu->kvm) {
		if (sibling != vcpu && READ_ONCE(sibling->cpu) == cpu &&
		    READ_ONCE(sibling->arch.mp_state) == KVM_MP_STATE_RUNNABLE)
			return true;
	}
	return false;
}

/*
 * A long run lets the target work together with its waiter.  On a CPU that a
 * sibling needs too, it would go on long after the answer is there.
 */
static u64 run_length(struct kvm_vcpu *me, struct kvm_vcpu *target)
{
	if (has_interrupt_pending(target) &&
	    (READ_ONCE(target->cpu) == me->cpu || shares_cpu_with_sibling(target)))
		return SCHED_SLICE_ANSWER_NS;
	return READ_ONCE(borrow_ns);
}

/* Calls @claim for whichever thread last ran @target, unless it was just refused. */
enum sched_slice_borrow kvm_slice_claim(struct kvm_vcpu *target, kvm_slice_claim_fn claim,
					u64 ns)
{
	u64 *retry_at = &target->arch.slice.retry_at;
	enum sched_slice_borrow result;
	struct task_struct *task;
	u64 now = local_clock();

	/* Unsigned, so that clocks which differ between CPUs delay nothing. */
	if (READ_ONCE(*retry_at) - now <= YIELD_RETRY_NS)
		return SCHED_BORROW_REFUSED;

	task = kvm_vcpu_get_task(target);
	if (!task)
		return SCHED_BORROW_NEEDLESS;

	result = claim(task, ns);
	put_task_struct(task);

	if (result == SCHED_BORROW_REFUSED)
		WRITE_ONCE(*retry_at, now + YIELD_RETRY_NS);
	return result;
}

/*
 * Not if @me waits for a kernel's lock, which vCPUs that run together only contend
 * for more, nor if they cannot run together.
 */
static bool should_run_together(struct kvm_vcpu *me, struct kvm_vcpu *target)
{
	return me->arch.slice.spinning &&
	       (me->arch.slice.spinning_in_user || has_interrupt_pending(target)) &&
	       !shares_cpu_with_sibling(target);
}

static bool yield_to_vcpu(struct kvm_vcpu *me, struct kvm_vcpu *target,
			  enum yield_rank rank)
{
	enum sched_slice_borrow result;
	bool accepted;

	cond_resched();
	result = kvm_slice_claim(target, sched_slice_borrow, run_length(me, target));
	if (result == SCHED_BORROW_NEEDLESS)
		return false;

	if (should_run_together(me, target))
		kvm_boost_waited();

	accepted = result == SCHED_BORROW_ACCEPTED;
	trace_kvm_ranked_yield(me->vcpu_id, target->vcpu_id, rank, accepted);
	if (accepted)
		me->stat.ranked_yields++;
	else
		me->stat.ranked_yields_refused++;
	return accepted;
}

struct yield_candidate {
	struct kvm_vcpu *vcpu;
	/* Twice the rank, plus one if it is waiting for another CPU than ours. */
	unsigned int order;
};

/* Fills @best with the likeliest siblings up to @worst, the likeliest first. */
static int find_candidates(struct kvm_vcpu *me, bool kernel_spin,
			   enum yield_rank worst, struct yield_candidate *best)
{
	int nr_vcpus = atomic_read(&me->kvm->online_vcpus), found = 0;

	/* Pairs with the smp_wmb() in kvm_vm_ioctl_create_vcpu(). */
	smp_rmb();

	for (int i = 0; i < nr_vcpus; i++) {
		int index = (me->arch.slice.next_index + i) % nr_vcpus, at;
		struct kvm_vcpu *vcpu = xa_load(&me->kvm->vcpu_array, index);
		enum yield_rank rank = rank_of(vcpu, kernel_spin);
		unsigned int order = 2 * rank + (READ_ONCE(vcpu->cpu) != me->cpu);

		cond_resched();
		if (vcpu == me || rank > worst)
			continue;

		for (at = found; at > 0 && best[at - 1].order > order; at--) {
			if (at < YIELD_MAX_TARGETS)
				best[at] = best[at - 1];
		}
		if (at < YIELD_MAX_TARGETS)
			best[at] = (struct yield_candidate){ vcpu, order };
		found = min(found + 1, YIELD_MAX_TARGETS);
	}
	return found;
}

static struct kvm_vcpu *named_by(struct kvm_vcpu *me)
{
	u32 waiting_for = kvm_slice_peek(me).waiting_for;

	return waiting_for ? vcpu_by_apic_id(me->kvm, waiting_for - 1) : NULL;
}

static bool yield_to_named(struct kvm_vcpu *me, struct kvm_vcpu *named)
{
	return named && named != me && yield_to_vcpu(me, named, RANK_NAMED);
}

/* Asks for every likely sibling, or failing that for one guess. */
static void yield_by_rank(struct kvm_vcpu *me, bool kernel_spin, enum yield_rank worst)
{
	struct yield_candidate best[YIELD_MAX_TARGETS];
	struct kvm_vcpu *named = named_by(me);
	bool yielded = yield_to_named(me, named);
	int found = find_candidates(me, kernel_spin, worst, best);

	for (int i = 0; i < found; i++) {
		enum yield_rank rank = best[i].order / 2;

		if (best[i].vcpu == named)
			continue;

		if (rank >= RANK_PREEMPTED) {
			if (yielded)
				break;
			me->arch.slice.next_index = best[i].vcpu->vcpu_idx + 1;
		}
		yielded |= yield_to_vcpu(me, best[i].vcpu, rank);
	}
}

/*
 * A vCPU that halts is often waiting for a sibling too: for a PV spinlock, or
 * for the owner of a sleeping lock.  Idle vCPUs halt all the time, though, so
 * search only if interrupts are off or this CPU is contended.
 */
static bool halted_and_may_be_waiting(struct kvm_vcpu *me)
{
	return me->arch.mp_state == KVM_MP_STATE_HALTED &&
	       (!single_task_running() || !kvm_x86_call(get_if_flag)(me));
}

void kvm_yield_exit_done(struct kvm_vcpu *me, u8 todo)
{
	bool spinning = todo & ~KVM_SLICE_TODO_GIVE_BACK;

	WRITE_ONCE(me->arch.slice.spinning, spinning);
	me->arch.slice.spinning_in_user = todo & KVM_SLICE_TODO_SPIN_USER;

	if (!READ_ONCE(kvm_ranked_yield) || (!spinning && !halted_and_may_be_waiting(me)))
		return;

	me->stat.ranked_yield_attempts++;

	/* A guest can have us search all the time, so every step gives way. */
	cond_resched();

	if (!spinning)
		yield_by_rank(me, false, RANK_SPINNER);
	else if (todo & KVM_SLICE_TODO_NAMED)
		yield_to_named(me, named_by(me));
	else
		yield_by_rank(me, todo & KVM_SLICE_TODO_SPIN_KERNEL, RANK_IN_VMM);
}

/*
 * KVM_HC_SCHED_YIELD, whose caller names one target of its IPI but is @waiting
 * for them all, and KVM_HC_KICK_CPU, whose caller has no reason to give way.
 * False leaves them to yield_to().
 */
bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, bool waiting)
{
	if (!READ_ONCE(kvm_ranked_yield))
		return false;

	if (waiting)
		vcpu->arch.slice.todo |= KVM_SLICE_TODO_SPIN_KERNEL;
	return true;
}

bool kvm_arch_vcpu_on_spin(struct kvm_vcpu *vcpu, bool in_kernel)
{
	vcpu->stat.pause_exits++;

	if (!READ_ONCE(kvm_ranked_yield))
		return false;

	vcpu->arch.slice.todo |= in_kernel ? KVM_SLICE_TODO_SPIN_KERNEL :
					     KVM_SLICE_TODO_SPIN_USER;
	return true;
}
