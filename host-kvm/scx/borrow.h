/* SPDX-License-Identifier: GPL-2.0-only */
/* Which threads may borrow a run when a vCPU of their VM yields. */
#ifndef PVSLICE_SCX_BORROW_H
#define PVSLICE_SCX_BORROW_H

#include "clock.h"

/* The run that a thread gets when a sibling yields to it, as on the patched kernel. */
#define BORROW_NS		500000

/* A sibling that is a whole turn beyond its share borrows nothing. */
static __always_inline bool may_borrow(const struct cpu *c, const struct thread *t)
{
	return !t->idle && share_lead(&c->clock, t->vtime, t->seat.weight) < host.turn_ns;
}

/* Asks the CPU of @target, whose id is @pid, to lend it a run.  Returns whether it will. */
__apart bool borrow_elsewhere(const struct thread *target, u32 pid, u64 now)
{
	struct cpu *c = cpu_joined(target);

	if (!target || !c || !c->first.pid || c->wanted || c->first.pid == pid ||
	    !may_borrow(c, target))
		return false;
	/* A light thread is about to sleep anyway, and a borrowed run is short. */
	if (rule_light(&c->first.rule) || now < c->borrowed_until)
		return false;
	/* Its threads would borrow at different times, and never get a turn together. */
	if ((target->policy & SCX_CO_START) && is_ahead(target->vm, turn_at(now)))
		return false;

	c->wanted = pid;
	scx_bpf_kick_cpu(target->cpu, SCX_KICK_PREEMPT);
	return true;
}

/* The vCPU of @t's VM that is owed most, of those that may borrow its CPU; or zero. */
__apart u32 sibling_beside(const struct thread *t)
{
	struct cpu *c = cpu_joined(t);
	struct task_struct *p;
	struct thread *other;

	if (!t || !c || c->kin[kin_slot(t->vm)] < 2)
		return 0;

	c->seen = 0;
	for_each_queued(p, it, WAITING(t->cpu)) {
		other = thread_of(p);
		if (other && other->vcpu && other->vm == t->vm && may_borrow(c, other))
			return p->pid;
		if (++c->seen >= RULE_MAX_TASKS)
			break;
	}
	return 0;
}

#endif /* PVSLICE_SCX_BORROW_H */
