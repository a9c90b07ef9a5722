// SPDX-License-Identifier: GPL-2.0-only
/* Describes the tasks of a CPU to the rule, and notes its answer.  Included by slice.c. */

/**
 * struct slice_line - the tasks that one pick compares
 * @n: how many
 * @lent: the weight that is lent to any task of the CPU
 * @ruled: one of them belongs to a VM that gets the rule
 * @tasks: the fair class's choice, and then the others
 * @facts: what the rule knows of each
 */
struct slice_line {
	int			n;
	unsigned long		lent;
	bool			ruled;
	struct task_struct	*tasks[RULE_MAX_TASKS];
	struct rule_task	facts[RULE_MAX_TASKS];
};

/* Used under the rq lock of the CPU that picks; it is too large for the stack. */
static DEFINE_PER_CPU(struct slice_line, slice_lines);

/* May @p, which has just woken, not pass others for now? */
static bool slice_wake_must_wait(struct rq *rq, struct task_struct *p, unsigned int mechanisms)
{
	const struct slice_turn *turn = &slice_rq_of(rq)->turn;
	ktime_t until;

	if (!(mechanisms & SCHED_SLICE_WAKE_BOOST) || p->policy != SCHED_NORMAL)
		return true;

	until = slice_paced_until(p);
	if (until > turn->now)
		slice_pick_by(rq, until);
	return until > turn->now;
}

/* kvm.wake_boost lets a task pass others when it wakes, and kvm.co_start in later turns. */
static bool slice_barred(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = &slice_rq_of(rq)->turn;
	unsigned int mechanisms = slice_policy(p) & SLICE_RULE;
	bool turns = mechanisms & SCHED_SLICE_CO_START;

	if (!slice_may_pass(p))
		return true;

	/* The host's tasks are passed by VMs, so they may pass VMs too. */
	if (!READ_ONCE(slice_group(p)->width))
		return p->slice.woken && slice_wake_must_wait(rq, p, SLICE_RULE);

	if (p->slice.woken && (!turns || p->slice.woke_in == turn->number))
		return slice_wake_must_wait(rq, p, mechanisms);

	return !turns && (!mechanisms || p->se.sum_exec_runtime - p->slice.woke_at >= turn->ns);
}

static struct rule_task slice_describe(struct rq *rq, struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);
	struct slice_rq *sr = slice_rq_of(rq);
	u32 turn = sr->turn.number;
	struct rule_task t = {
		.lead = slice_lead(rq, p),
		.width = 1,
		.wants = READ_ONCE(p->se.avg.runnable_avg) * RULE_ONE / SCHED_CAPACITY_SCALE,
		.admitted = p->slice.admitted_in == turn,
		.barred = slice_barred(rq, p),
		.running = p == slice_donor(rq) && sr->ran_in == turn,
	};

	if (slice_ruled(p)) {
		u64 place = slice_place(group, turn);

		t.vm = p->tgid;
		t.use = place & PLACE_USE;
		t.ahead = place & PLACE_AHEAD;
		t.width = clamp_t(int, READ_ONCE(group->width), 1, num_online_cpus());
	} else {
		/* A task that gets its share has used all of it for as long as it wanted. */
		t.use = t.wants * RULE_MEMORY;
	}
	return t;
}

/* The list begins with the tasks that have run or arrived last. */
static void slice_line_up(struct rq *rq, struct task_struct *fair, struct slice_line *line)
{
	struct task_struct *p;
	int searched = 0;

	line->n = 1;
	line->lent = 0;
	line->ruled = slice_ruled(fair);
	line->tasks[0] = fair;

	list_for_each_entry(p, &rq->cfs_tasks, se.group_node) {
		line->lent += p->slice.lent_weight;
		if (p != fair && slice_runnable(p)) {
			line->ruled |= slice_ruled(p);
			line->tasks[line->n++] = p;
		}
		if (++searched == RULE_MAX_TASKS - 1)
			break;
	}
}

/* Notes, for each thread of a VM, what follows if task @chosen runs to the turn's end. */
static void slice_note_choice(struct rq *rq, struct slice_line *line, int chosen)
{
	struct slice_rq *sr = slice_rq_of(rq);
	const struct slice_turn *turn = &sr->turn;

	for (int i = 0; i < line->n; i++) {
		struct task_struct *p = line->tasks[i];
		struct rule_task *t = &line->facts[i];
		bool runs = i == chosen, admitted = rule_admits(t, turn->ns);
		u32 share = slice_share(rq, p, 0, RULE_ONE);

		if (runs) {
			sr->decision.share = slice_share(rq, p, line->lent, RULE_ONE);
			p->slice.lends = rule_lends(line->facts, line->n, i) &&
					 slice_paced_until(p) <= turn->now;
			if (admitted)
				p->slice.admitted_in = turn->number;
		}
		trace_sched_slice_order(p, turn->number, t, runs);
		if (!t->vm)
			continue;

		slice_vote(rq, p, rule_ends_ahead(t, runs, share, turn->ends - turn->now, turn->ns));
		if (!runs && p->slice.woken && !p->slice.refused &&
		    (!admitted || line->facts[chosen].vm != t->vm)) {
			p->slice.refused = true;
			if (slice_policy(p) & SCHED_SLICE_WAKE_BOOST)
				slice_event(p, SCHED_SLICE_BOOST_REFUSED);
		}
	}
}

/* Returns the task that the rule runs on @rq, where the fair class has chosen @fair. */
static struct task_struct *slice_order(struct rq *rq, struct task_struct *fair)
{
	struct slice_decision *decision = &slice_rq_of(rq)->decision;
	struct slice_line *line = this_cpu_ptr(&slice_lines);
	const struct slice_turn *turn;
	bool rivals = false;
	int chosen = 0;

	decision->due = 0;
	decision->contested = false;
	decision->passing = false;
	fair->slice.lends = false;
	if (rq->nr_running == 1)
		return fair;

	slice_line_up(rq, fair, line);
	if (!line->ruled || line->n == 1)
		return fair;

	turn = slice_look(rq);
	slice_pick_by(rq, turn->ends);
	for (int i = 1; i < line->n; i++)
		rivals |= !same_thread_group(line->tasks[i], fair);
	if (!rivals)
		return fair;

	slice_charge(rq);
	for (int i = 0; i < line->n; i++)
		line->facts[i] = slice_describe(rq, line->tasks[i]);

	/* A task that has asked for a shorter slice cannot wait for a turn. */
	if (!decision->yielded && !(fair->se.custom_slice && fair->se.slice < turn->ns))
		chosen = rule_choose(line->facts, line->n, turn->ns);

	decision->contested = true;
	decision->passing = chosen;
	slice_note_choice(rq, line, chosen);
	return line->tasks[chosen];
}

/* Returns the weight that @p competes with, given the one that its cgroups give it. */
unsigned long __slice_weight(struct task_struct *p, unsigned long weight)
{
	bool lends = p->slice.lends && slice_ruled(p);

	p->slice.lent_weight = lends ? (RULE_LENT_WEIGHT - 1) * weight : 0;
	return weight + p->slice.lent_weight;
}
