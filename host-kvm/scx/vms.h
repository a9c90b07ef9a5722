/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * VMs: which processes they are, and each one's place in the order.  This counts
 * use as the patched kernel's slice_use.c does.
 */
#ifndef PVSLICE_SCX_VMS_H
#define PVSLICE_SCX_VMS_H

#include "limits.h"

/* Use is reported in batches of this part of a turn, which hardly change the order. */
#define USE_BATCHES		32

/* The fields of scx_vm::place. */
#define PLACE_TURN_SHIFT	32
#define PLACE_AHEAD		(1ULL << 31)
#define PLACE_USE		RULE_MAX_USE

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SCX_MAX_VMS);
	__type(key, u32);
	__type(value, struct scx_vm);
} vms SEC(".maps");

/* The policies of the processes that do not follow the default.  The loader writes it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SCX_MAX_VMS);
	__type(key, u32);
	__type(value, u32);
} choices SEC(".maps");

static __always_inline struct scx_vm *vm_of(u32 process)
{
	return process ? bpf_map_lookup_elem(&vms, &process) : NULL;
}

__apart int count(u32 process, u32 counter, u64 amount)
{
	struct scx_vm *vm = vm_of(process);

	if (vm && counter < SCX_COUNTERS)
		__sync_fetch_and_add(&vm->counters[counter], amount);
	return 0;
}

/*
 * KVM has the kernel account a thread's time as guest time while it runs a guest.
 * That makes the thread a vCPU, and its process a VM, whatever the VMM.
 */
static __always_inline void find_vm(struct task_struct *p, struct thread *t)
{
	static const struct scx_vm fresh;
	u32 process = p->tgid, *choice;
	bool new_vcpu = !t->vcpu && (p->gtime || (p->flags & PF_VCPU));
	struct scx_vm *vm;

	if (new_vcpu)
		bpf_map_update_elem(&vms, &process, &fresh, BPF_NOEXIST);
	vm = vm_of(process);
	if (!vm) {
		t->vm = 0;
		t->policy = SCX_WAKE_BOOST | SCX_CO_START;
		return;
	}

	if (new_vcpu) {
		t->vcpu = true;
		__sync_fetch_and_add(&vm->width, 1);
	}
	choice = bpf_map_lookup_elem(&choices, &process);
	t->vm = process;
	t->policy = choice ? *choice : settings.default_policy;
}

static __always_inline void forget_vcpu(struct thread *t)
{
	struct scx_vm *vm = vm_of(t->vm);

	if (t->vcpu && vm && __sync_fetch_and_sub(&vm->width, 1) == 1)
		bpf_map_delete_elem(&vms, &t->vm);
	t->vcpu = false;
}

/* @vm's place in the order of @turn.  The first caller in a turn fixes it. */
static __always_inline u64 place_of(struct scx_vm *vm, u32 turn)
{
	u64 old = vm->place, new, seen;
	u32 turns = turn - (u32)(old >> PLACE_TURN_SHIFT);
	s32 spent, votes;

	if (!turns || turns == -1U)
		return old;

	spent = vm->spent;
	votes = vm->votes;
	new = (u64)turn << PLACE_TURN_SHIFT | faded(old & PLACE_USE, spent, turns);
	if (votes > 0 && turns == 1)
		new |= PLACE_AHEAD;

	seen = __sync_val_compare_and_swap(&vm->place, old, new);
	if (seen != old)
		return seen;

	/* Whatever has been added since belongs to this turn. */
	__sync_fetch_and_sub(&vm->spent, spent);
	__sync_fetch_and_sub(&vm->votes, votes);
	return new;
}

/* Fills in what the order needs of @task, whose VM and own use are there already. */
__apart int look_up_place(struct rule_task *task, u32 turn)
{
	struct scx_vm *vm;
	u64 place;

	if (!task)
		return 0;

	vm = vm_of(task->vm);
	if (!vm) {
		task->width = 1;
		task->ahead = false;
		return 0;
	}

	place = place_of(vm, turn);
	task->use = place & PLACE_USE;
	task->width = vm->width ?: 1;
	task->ahead = place & PLACE_AHEAD;
	return 0;
}

static __always_inline bool is_ahead(u32 process, u32 turn)
{
	struct scx_vm *vm = vm_of(process);

	return vm && (place_of(vm, turn) & PLACE_AHEAD);
}

/* Says whether @t will be @ahead of its share at the end of this turn. */
__apart int vote(struct thread *t, u32 turn, bool ahead)
{
	struct scx_vm *vm;

	if (!t || ahead == (t->voted_in == turn))
		return 0;
	vm = vm_of(t->vm);
	if (!vm)
		return 0;

	t->voted_in = ahead ? turn : 0;
	if (place_of(vm, turn) >> PLACE_TURN_SHIFT == turn)
		__sync_fetch_and_add(&vm->votes, ahead ? 1 : -1);
	return 0;
}

/*
 * Counts @t's time up to @until, which may be before what has been counted.  A
 * thread pays in advance, because another CPU may fix the next turn's order first.
 */
__apart int pay_until(struct thread *t, u64 until, u32 turn)
{
	s64 ns, most = (s64)host.turn_ns * RULE_MEMORY, batch = host.turn_ns / USE_BATCHES;
	struct scx_vm *vm;

	if (!t || !t->vm)
		return 0;

	ns = until - t->paid_until;
	t->unpaid += share_divide((ns < most ? ns : most) * RULE_ONE, t->share);
	t->paid_until = until;
	vm = t->unpaid < batch && t->unpaid > -batch ? NULL : vm_of(t->vm);
	if (!vm)
		return 0;

	place_of(vm, turn);
	__sync_fetch_and_add(&vm->spent, share_divide(t->unpaid * RULE_ONE, host.turn_ns));
	t->unpaid = 0;
	return 0;
}

/* @t has a contested CPU in this turn, without having just woken. */
static __always_inline void count_co_start(const struct thread *t, u32 turn)
{
	struct scx_vm *vm = vm_of(t->vm);

	if (!vm)
		return;
	if (__sync_lock_test_and_set(&vm->started_in, turn) == turn)
		__sync_fetch_and_add(&vm->counters[SCX_CO_STARTED_RUNS], 1);
	else
		__sync_fetch_and_add(&vm->counters[SCX_CO_STARTS], 1);
}

#endif /* PVSLICE_SCX_VMS_H */
