// SPDX-License-Identifier: GPL-2.0-only
/* Describes the tasks of a CPU to the rule, and notes its answer.  Included by slice.c. */

/**
 * struct slice_line - the tasks that one pick compares
 * @n: how many
 * @weight: that of all the CPU's tasks
 * @lent: the part of it that is lent
 * @asleep: the part, lent weight aside, of those whose dequeue is delayed
 * @ruled: one of them belongs to a VM that gets the rule
 * @tasks: the fair class's choice, and then the others
 * @facts: what the rule knows of each
 */
struct slice_line {
	int			n;
	u64			weight;
	u64			lent;
	u64			asleep;
	bool			ruled;
	struct task_struct	*tasks[RULE_MAX_TASKS];
	struct rule_task	facts[RULE_MAX_TASKS];
};

/* Used under the rq lock of the CPU that picks; it is too large for the stack. */
static DEFINE_PER_CPU(struct slice_line, slice_lines);

/* kvm.wake_boost lets a task pass others when it wakes, and kvm.co_start in later turns. */
static bool slice_barred(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = &slice_rq_of(rq)->turn;
	/* The host's tasks are passed by VMs, so they may pass VMs too. */
	unsigned int mechanisms = READ_ONCE(slice_group(p)->width) ? slice_policy(p) : SLICE_RULE;
	bool boosts = (mechanisms & SCHED_SLICE_WAKE_BOOST) && p->policy == SCHED_NORMAL;

	if (!slice_may_pass(p))
		return true;
	/* A new task that has not yet slept may well end without giving its lead back. */
	if (!slice_ruled(p) && !p->slice.woke_at &&
	    turn->now - p->start_time < (u64)turn->ns * RULE_MEMORY)
		return true;
	if (mechanisms & SCHED_SLICE_CO_START)
		return !boosts && p->slice.woken && p->slice.woke_in == turn->number;
	return !boosts || slice_awake(p) >= turn->ns;
}

/* A task that has begun a piece of work has a turn's grace, in which to finish it. */
static bool slice_near_limit(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = &slice_rq_of(rq)->turn;
	ktime_t until = slice_paced_until(p);

	if (until > turn->now && p->slice.woken)
		slice_pick_by(rq, until);
	return until > turn->now + (p->slice.woken ? 0 : turn->ns);
}

static bool slice_held(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = &slice_rq_of(rq)->turn;
	ktime_t until;

	if (!p->slice.woken || p->slice.woke_in != turn->number || !slice_ruled(p))
		return slice_out_of_quota(p);

	until = slice_limits_of(p).held;
	if (until > turn->now)
		slice_pick_by(rq, until);
	return until > turn->now || slice_out_of_quota(p);
}

/* PELT guesses up to a half for a new task, which would then wait behind lighter VMs. */
static u32 slice_wants(struct task_struct *p, u32 turn_ns)
{
	u32 wants = READ_ONCE(p->se.avg.runnable_avg) * RULE_ONE / SCHED_CAPACITY_SCALE;
	u64 ran = p->se.sum_exec_runtime, memory = (u64)turn_ns * RULE_MEMORY;

	return ran < memory ? min_t(u32, wants, div64_u64(ran * RULE_ONE, memory)) : wants;
}

/* What @p and its VM have used and wanted. */
static struct rule_task slice_standing(struct task_struct *p, const struct slice_turn *turn)
{
	struct sched_slice_group *group = slice_group(p);
	struct rule_task t = {
		.awake = slice_awake(p),
		.width = 1,
		.wants = slice_wants(p, turn->ns),
	};

	if (slice_ruled(p)) {
		u64 place = slice_place(group, turn->number);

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

static struct rule_task slice_describe(struct rq *rq, struct task_struct *p)
{
	struct slice_rq *sr = slice_rq_of(rq);
	struct rule_task t = slice_standing(p, &sr->turn);

	t.lead = slice_lead(rq, p);
	t.admitted = p->slice.admitted_in == sr->turn.number;
	t.barred = slice_barred(rq, p);
	t.near_limit = slice_near_limit(rq, p);
	t.held = slice_held(rq, p);
	t.running = p == slice_donor(rq) && sr->ran_in == sr->turn.number;
	return t;
}

/* When a task that defers now is to be considered again. */
static ktime_t slice_deferred_until(const struct slice_turn *turn)
{
	return turn->now + rule_deferred_ns(turn->ends - turn->now, turn->ns);
}

/* Until when @p, which has just woken, is left to the fair class.  Zero means not at all. */
static ktime_t slice_left_until(struct rq *rq, struct task_struct *p)
{
	const struct slice_turn *turn = slice_look(rq);
	ktime_t until = slice_paced_until(p);
	struct rule_task waker, curr;

	if (until > turn->now)
		return until;

	waker = slice_standing(p, turn);
	curr = slice_standing(slice_donor(rq), turn);
	return rule_defers(&waker, &curr, turn->ns) ? slice_deferred_until(turn) : 0;
}

/* The list begins with the tasks that have run or woken last. */
static void slice_line_up(struct rq *rq, struct task_struct *fair, struct slice_line *line)
{
	struct task_struct *p;
	int searched = 0;

	line->n = 1;
	line->ruled = slice_ruled(fair);
	line->tasks[0] = fair;

	list_for_each_entry(p, &rq->cfs_tasks, se.group_node) {
		if (p != fair && slice_runnable(p)) {
			line->ruled |= slice_ruled(p);
			line->tasks[line->n++] = p;
		}
		if (++searched == RULE_MAX_TASKS - 1)
			break;
	}
}

static void slice_weigh(struct rq *rq, struct slice_line *line)
{
	struct task_struct *p;
	int searched = 0;

	line->weight = line->lent = line->asleep = 0;
	list_for_each_entry(p, &rq->cfs_tasks, se.group_node) {
		u64 weight = slice_out_of_quota(p) ? 0 : slice_cpu_weight(p);
		u64 lent = min_t(u64, weight, p->slice.lent_weight);

		line->weight += weight;
		line->lent += lent;
		line->asleep += p->se.sched_delayed ? weight - lent : 0;
		if (++searched == RULE_MAX_TASKS)
			break;
	}
}

static u32 slice_part(s64 weight, s64 total)
{
	return weight > 0 && weight < total ? div64_u64(weight * RULE_ONE, total) ?: 1 : RULE_ONE;
}

/*
 * The share that @p's use is measured against.  Tasks that sleep while still queued
 * are giving back what they took from the busy ones, which therefore do not appear
 * to use less than their share.  They take nothing from a task that has just woken.
 */
static u32 slice_due_share(struct task_struct *p, struct slice_line *line, u32 turn_ns)
{
	bool busy = slice_awake(p) >= turn_ns;

	return slice_part(slice_cpu_weight(p) - p->slice.lent_weight,
			  line->weight - line->lent - (busy ? 0 : line->asleep));
}

/* Under core scheduling it may idle other CPUs, which its use does not show. */
static bool slice_has_cookie(struct task_struct *p)
{
#ifdef CONFIG_SCHED_CORE
	return p->core_cookie;
#else
	return false;
#endif
}

/* @p has to wait.  If it has just woken, that is counted once. */
static void slice_refuse(struct task_struct *p)
{
	if (p->slice.woken && !p->slice.refused && (slice_policy(p) & SCHED_SLICE_WAKE_BOOST))
		slice_event(p, SCHED_SLICE_BOOST_REFUSED);
	p->slice.refused = true;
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
		u32 share = slice_part(slice_cpu_weight(p), line->weight);

		if (runs) {
			sr->decision.share = slice_due_share(p, line, turn->ns);
			p->slice.lends = !slice_has_cookie(p) &&
					 rule_lends(line->facts, line->n, i, sr->decision.share,
						    turn->ns);
			if (admitted)
				p->slice.admitted_in = turn->number;
		}
		if (admitted && rule_defers(t, &line->facts[chosen], turn->ns))
			slice_pick_by(rq, slice_deferred_until(turn));
		trace_sched_slice_order(p, turn->number, t, runs);
		if (!t->vm)
			continue;

		slice_vote(rq, p,
			   rule_ends_ahead(t, runs, share, turn->ends - turn->now, turn->ns));
		if (!runs && (!admitted || line->facts[chosen].vm != t->vm))
			slice_refuse(p);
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
	decision->poller = NULL;
	decision->contested = false;
	decision->passing = false;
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
		chosen = rule_choose(line->facts, line->n, turn->ns, turn->ns + TICK_NSEC);

	decision->contested = true;
	decision->passing = chosen;
	if ((slice_policy(line->tasks[chosen]) & SCHED_SLICE_WAKE_BOOST) &&
	    rule_may_poll(line->facts, line->n, chosen, turn->ns))
		decision->poller = line->tasks[chosen];
	slice_weigh(rq, line);
	slice_note_choice(rq, line, chosen);
	return line->tasks[chosen];
}

/* Returns the weight that @p competes with, given the one that its cgroups give it. */
unsigned long __slice_weight(struct task_struct *p, unsigned long weight)
{
	bool ruled = slice_ruled(p);

	if (ruled)
		weight = slice_undiluted(p, weight, READ_ONCE(slice_group(p)->width));
	p->slice.lent_weight = ruled && p->slice.lends ? (RULE_LENT_WEIGHT - 1) * weight : 0;
	return weight + p->slice.lent_weight;
}
