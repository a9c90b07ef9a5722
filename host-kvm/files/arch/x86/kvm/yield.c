// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ranked directed yield: works out which vCPUs a waiting vCPU is most likely
 * waiting for, and asks the scheduler to lend them a CPU.  If it will not, the
 * likeliest gets yield_to().  Nothing here depends on the vendor, and only the
 * first two ranks need the guest's help.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kvm_host.h>
#include <linux/moduleparam.h>
#include <linux/nospec.h>
#include <linux/sched/clock.h>
#include <linux/sched/slice_borrow.h>
#include <linux/sched/task.h>

#include "lapic.h"
#include "slice_client.h"
#include "x86.h"
#include "yield.h"

#define CREATE_TRACE_POINTS
#include "yield_trace.h"

/* One exit looks at this many vCPUs.  In a wider VM, the next goes on from there. */
#define YIELD_MAX_SEARCH	16
/* The most that it may ask for, besides the one that it names. */
#define YIELD_MAX_TARGETS	8
/* The scheduler's answer about a vCPU stands for this long, or until that vCPU runs. */
#define YIELD_REPEAT_NS		(100 * NSEC_PER_USEC)

KVM_SLICE_SWITCH(ranked_yield, SCHED_SLICE_YIELD,
		 "Rank the targets of directed yield and lend them a CPU");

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

	/* With APICv, it stays in the posted-interrupt descriptor until the next entry. */
	return kvm_lapic_find_highest_irr(vcpu) >= 0 || kvm_arch_dy_has_pending_interrupt(vcpu);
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

struct yield_candidate {
	struct kvm_vcpu *vcpu;
	enum yield_rank rank;
	bool local;
};

/**
 * struct yield - one exit's search
 * @me: the waiter
 * @wait: KVM_WAIT_*, or zero if it is halting
 * @switches: its thread's count of preemptions when the search began
 * @accepted: the scheduler will run some target
 * @had_cause: some target is waiting for a CPU
 * @goes_on: the search has not yet reached the last vCPU
 * @refused: the best target that the scheduler has just refused
 * @found: the length of @best
 * @best: the likeliest targets, the likeliest first
 */
struct yield {
	struct kvm_vcpu *me;
	u8 wait;
	unsigned long switches;
	bool accepted;
	bool had_cause;
	bool goes_on;
	struct yield_candidate refused;
	int found;
	struct yield_candidate best[YIELD_MAX_TARGETS + 1];
};

/*
 * Asks for whichever thread last ran @target.  That takes the lock of its runqueue,
 * which a guest must not be able to do at will.  So an answer that still stands is
 * given again, and @repeated says so.
 */
static enum sched_slice_borrow borrow_for(struct yield *y, struct kvm_vcpu *target, bool *repeated)
{
	struct kvm_vcpu_slice *slice = &target->arch.slice;
	enum sched_slice_borrow result = READ_ONCE(slice->answer);
	struct task_struct *task;
	u64 now = local_clock();

	/* Unsigned, so that clocks which differ between CPUs delay nothing. */
	*repeated = READ_ONCE(slice->answer_until) - now <= YIELD_REPEAT_NS;
	/* A waiter on the same CPU has yet to give way. */
	if (result == SCHED_BORROW_ACCEPTED && READ_ONCE(target->cpu) == raw_smp_processor_id())
		*repeated = false;
	if (*repeated)
		return result;

	task = kvm_vcpu_get_task(target);
	if (!task)
		return SCHED_BORROW_NEEDLESS;

	result = sched_slice_borrow(task, READ_ONCE(borrow_ns),
				    (has_interrupt_pending(target) ? SCHED_BORROW_ANSWER : 0) |
				    (y->wait ? 0 : SCHED_BORROW_SLEEPING));
	put_task_struct(task);

	if (result != SCHED_BORROW_NEEDLESS) {
		WRITE_ONCE(slice->answer, result);
		WRITE_ONCE(slice->answer_until, now + YIELD_REPEAT_NS);
	}
	return result;
}

static void ask_for(struct yield *y, const struct yield_candidate *target)
{
	struct kvm_vcpu *me = y->me;
	enum sched_slice_borrow result;
	bool accepted, repeated;

	/* Once the waiter has lost its CPU, what it found is stale. */
	if (READ_ONCE(current->nivcsw) != y->switches)
		return;

	result = borrow_for(y, target->vcpu, &repeated);
	if (result == SCHED_BORROW_NEEDLESS)
		return;

	accepted = result == SCHED_BORROW_ACCEPTED;
	y->accepted |= accepted;
	y->had_cause = true;
	if (accepted && repeated)
		return;

	trace_kvm_ranked_yield(me->vcpu_id, target->vcpu->vcpu_id, target->rank, accepted);
	if (accepted) {
		me->stat.ranked_yields++;
		return;
	}

	me->stat.ranked_yields_refused++;

	/* yield_to() forfeits the waiter's slice, so it would miss the common turn. */
	if (repeated || result == SCHED_BORROW_DEFERRED)
		return;

	if (!y->refused.vcpu || target->rank < y->refused.rank)
		y->refused = *target;
}

/* Among equals, one that waits for our own CPU is likelier. */
static bool is_likelier(const struct yield_candidate *a, const struct yield_candidate *b)
{
	return a->rank < b->rank || (a->rank == b->rank && a->local && !b->local);
}

static void add_candidate(struct yield *y, struct kvm_vcpu *vcpu, enum yield_rank rank)
{
	struct yield_candidate new = { vcpu, rank, READ_ONCE(vcpu->cpu) == y->me->cpu };
	int at, room = ARRAY_SIZE(y->best);

	for (at = y->found; at > 0 && is_likelier(&new, &y->best[at - 1]); at--) {
		if (at < room)
			y->best[at] = y->best[at - 1];
	}
	if (at < room)
		y->best[at] = new;
	y->found = min(y->found + 1, room);
}

static void find_candidates(struct yield *y, struct kvm_vcpu *named)
{
	enum yield_rank worst = y->wait ? RANK_IN_VMM : RANK_SPINNER;
	struct kvm_vcpu *me = y->me;
	int nr_vcpus = atomic_read(&me->kvm->online_vcpus);
	int index = me->arch.slice.next_index;

	/* Pairs with the smp_wmb() in kvm_vm_ioctl_create_vcpu(). */
	smp_rmb();

	for (int i = 0; i < min(nr_vcpus, YIELD_MAX_SEARCH); i++, index++) {
		struct kvm_vcpu *vcpu = xa_load(&me->kvm->vcpu_array, index % nr_vcpus);
		enum yield_rank rank;

		if (vcpu == me || vcpu == named)
			continue;

		rank = rank_of(vcpu, y->wait & KVM_WAIT_IN_KERNEL);
		if (rank <= worst)
			add_candidate(y, vcpu, rank);
	}
	me->arch.slice.next_index = index % nr_vcpus;
	y->goes_on = index < nr_vcpus;
}

/* Asks for every likely sibling, or failing that for one guess. */
static void ask_for_candidates(struct yield *y)
{
	int i, likely = 0;

	while (likely < y->found && y->best[likely].rank < RANK_PREEMPTED)
		likely++;

	/* A target on our own CPU takes it from us, so those come last. */
	for (int local = 0; local <= 1; local++) {
		for (i = 0; i < likely; i++) {
			if (y->best[i].local == local)
				ask_for(y, &y->best[i]);
		}
	}

	for (i = likely; i < y->found && !y->accepted; i++) {
		if (atomic_read(&y->me->kvm->online_vcpus) <= YIELD_MAX_SEARCH)
			y->me->arch.slice.next_index = y->best[i].vcpu->vcpu_idx + 1;
		ask_for(y, &y->best[i]);
	}
}

/*
 * A vCPU that halts is often waiting for a sibling too: for a PV spinlock, or
 * for the owner of a sleeping lock.  Idle vCPUs halt all the time, though, so
 * search only if this CPU is contended, or interrupts are known to be off.
 */
static bool halted_and_may_be_waiting(struct kvm_vcpu *me)
{
	return me->arch.mp_state == KVM_MP_STATE_HALTED &&
	       (!single_task_running() ||
		(!me->arch.guest_state_protected && !kvm_x86_call(get_if_flag)(me)));
}

void __kvm_yield_exit_done(struct kvm_vcpu *me)
{
	struct kvm_vcpu_slice *slice = &me->arch.slice;
	struct yield y = { .me = me, .wait = slice->wait, .switches = current->nivcsw };
	u32 name = slice->named;
	struct kvm_vcpu *named;

	WRITE_ONCE(slice->spinning, y.wait);
	slice->wait = 0;
	slice->named = 0;

	if ((!y.wait && !halted_and_may_be_waiting(me)) || !sched_slice_may_borrow())
		return;

	/* Or steal time's preempted flag and PV TLB flush would miss the switch. */
	if (y.wait)
		me->arch.at_instruction_boundary = true;
	me->stat.ranked_yield_attempts++;

	named = name ? vcpu_by_apic_id(me->kvm, name - 1) : NULL;
	if (named && named != me)
		add_candidate(&y, named, RANK_NAMED);
	if (!(y.wait & KVM_WAIT_FOR_NAMED))
		find_candidates(&y, named);
	ask_for_candidates(&y);
	if (!y.wait)
		return;

	slice->had_cause = y.had_cause;
	slice->search_goes_on = y.goes_on;
	if (!y.accepted && y.refused.vcpu && kvm_vcpu_yield_to(y.refused.vcpu) > 0)
		me->stat.yield_to_fallbacks++;
}

/*
 * KVM_HC_SCHED_YIELD, whose caller names one target of its IPI but is @waiting
 * for them all, and KVM_HC_KICK_CPU, whose caller has no reason to give way.
 * False leaves them to yield_to().
 */
bool kvm_yield_hypercall(struct kvm_vcpu *vcpu, unsigned long apic_id, bool waiting)
{
	if (!sched_slice_may_borrow())
		return false;

	if (waiting) {
		vcpu->arch.slice.wait |= KVM_WAIT_IN_KERNEL;
		vcpu->arch.slice.named = apic_id < U32_MAX ? apic_id + 1 : 0;
	}
	return true;
}

bool kvm_arch_vcpu_on_spin(struct kvm_vcpu *vcpu, bool in_kernel)
{
	vcpu->stat.pause_exits++;
	vcpu->arch.slice.had_cause = false;
	vcpu->arch.slice.search_goes_on = false;

	if (!sched_slice_may_borrow())
		return false;

	vcpu->arch.slice.wait |= in_kernel ? KVM_WAIT_IN_KERNEL : KVM_WAIT_IN_USER;
	return true;
}
