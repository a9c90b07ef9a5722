// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rule under core scheduling.  Included by slice.c.
 *
 * A core-wide pick finds the best task of each CPU, lets the best of those set
 * the core's cookie, and then gives each CPU a task that matches, or none.  We
 * act between the first two steps, so the last keeps trust domains apart as ever.
 *
 * Each CPU decides as it would alone.  The rule then compares their choices, with
 * the task that would have set the cookie, the rival, as the fair class's choice.
 */

static bool core_picked_fair(struct rq *rq)
{
	return rq->core_pick->sched_class == &fair_sched_class && !rq->core_dl_server;
}

/* Does @p, the choice of its own CPU, set the cookie in place of @best? */
static bool core_prefers(struct task_struct *p, struct task_struct *best,
			 struct task_struct *rival, bool forced_idle)
{
	struct rq *rq = task_rq(p), *best_rq = task_rq(best);
	const struct slice_turn *turn = slice_look(rq);
	struct rule_task ours, theirs;

	slice_look(best_rq);
	ours = slice_describe(rq, p);
	theirs = slice_describe(best_rq, best);

	/*
	 * Between two equals, each is half of the gap away from its share.  A light task
	 * has not made that gap, but only woken among the tasks that did.
	 */
	if (!rule_light(&ours))
		ours.lead = slice_core_gap(p, rival, forced_idle) / 2;
	ours.admitted = p->slice.core_admitted_in == turn->number;

	if (p == slice_borrower(rq) && !best->slice.woken)
		return ours.lead <= turn->ns && best != slice_borrower(best_rq);
	if (!rule_may_pass(&ours, &theirs, turn->ns) || !rule_before(&ours, &theirs))
		return false;

	p->slice.core_admitted_in = turn->number;
	return p->slice.woken || best != slice_borrower(best_rq);
}

/* @p's CPU competes with another for the core, though nobody else may want the CPU itself. */
static void core_contest(struct rq *this_rq, struct task_struct *p)
{
	struct rq *rq = task_rq(p);
	struct slice_decision *decision = &slice_rq_of(rq)->decision;

	if (!decision->contested)
		decision->share = RULE_ONE;
	decision->contested = true;
	slice_pick_by(this_rq, slice_look(rq)->ends);
	slice_pick_by(rq, slice_look(rq)->ends);
}

/* The task that a grant keeps running on @rq, whose choice is @p, or NULL. */
static struct task_struct *core_grantee(struct rq *rq, struct task_struct *p,
					struct task_struct *best, struct task_struct *rival,
					bool forced_idle)
{
	struct task_struct *curr = slice_donor(rq);
	bool preempted = p != curr || curr->core_cookie != best->core_cookie;

	/* A gap is twice a lead, so this is the limit that grants have within one CPU. */
	if (preempted && curr->sched_class == &fair_sched_class && task_rq(rival) != rq)
		preempted = slice_core_gap(curr, rival, forced_idle) <= 4 * (s64)slice_look(rq)->ns;
	return slice_grant_keeps_cpu(rq, preempted) ? curr : NULL;
}

static DEFINE_PER_CPU(struct task_struct *, core_choices);

/*
 * Called when each CPU has its core_pick, and @max is the best of them.  Returns
 * the task that is to set the cookie.
 */
struct task_struct *__slice_core_pick(struct rq *rq, struct task_struct *max, bool forced_idle)
{
	bool open = core_picked_fair(task_rq(max));
	struct task_struct *best = max, *p;
	int cpu;

	for_each_core_cpu_wrap(cpu, rq) {
		p = cpu_rq(cpu)->core_pick;
		per_cpu(core_choices, cpu) = core_picked_fair(cpu_rq(cpu)) ?
					     slice_decide(cpu_rq(cpu), p) : NULL;
	}

	if (open)
		best = per_cpu(core_choices, task_cpu(max));

	for_each_core_cpu_wrap(cpu, rq) {
		p = per_cpu(core_choices, cpu);
		if (!open || !p || p->core_cookie == best->core_cookie ||
		    !(slice_policy(p) | slice_policy(best)))
			continue;

		core_contest(rq, p);
		core_contest(rq, best);
		if (core_prefers(p, best, max, forced_idle))
			best = p;
	}

	for_each_core_cpu_wrap(cpu, rq) {
		p = per_cpu(core_choices, cpu);
		p = open && p ? core_grantee(cpu_rq(cpu), p, best, max, forced_idle) : NULL;
		if (p)
			best = per_cpu(core_choices, cpu) = p;
	}

	for_each_core_cpu_wrap(cpu, rq) {
		p = per_cpu(core_choices, cpu);
		if (p && p->core_cookie == best->core_cookie)
			cpu_rq(cpu)->core_pick = p;
	}
	return best;
}

/* Must the pick be core-wide, even if it finds a task without a cookie? */
bool __slice_core_wanted(struct rq *rq)
{
	struct task_struct *p;
	int searched = 0;

	list_for_each_entry(p, &rq->cfs_tasks, se.group_node) {
		if (slice_policy(p))
			return true;
		if (++searched == RULE_MAX_TASKS)
			break;
	}
	return slice_borrower(rq);
}
