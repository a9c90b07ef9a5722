/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rule for which VM runs:
 *
 *	Each CPU runs, of the VMs that want it, the one that has lately used the
 *	least of its share.  The order is fixed for one turn, and turns begin at
 *	the same moment on every CPU.
 *
 * A VM that is mostly idle is first, so its threads preempt as they wake.  Busy
 * VMs take turns at being first, so each one's vCPUs start and stop together.
 * A mostly idle VM may still have one thread that would keep others waiting for a
 * whole turn.  So any thread that wants far less goes before it.
 *
 * The order says only who goes sooner.  How much each task gets is still the
 * fair class's affair: a task is admitted to a turn only while its lead, the CPU
 * time that it has had beyond its share, is small.
 *
 * Everything here is a pure function of numbers, so that it can be tested
 * outside the kernel.  The includer provides the integer types and div64_u64().
 */
#ifndef _KERNEL_SCHED_SLICE_RULE_H
#define _KERNEL_SCHED_SLICE_RULE_H

/* The unit of shares, of wants, and of use in one turn. */
#define RULE_ONE		1024

/* Use fades by one part in this many at each turn, which is about as fast as PELT does. */
#define RULE_MEMORY		16
/* The lead up to which a task is admitted: what a turn gives one of two equals. */
#define RULE_LEAD(turn_ns)	((s64)(turn_ns) / 2)
/* Idle vCPUs multiply a sibling's weight by this, so an equal keeps a fifth of the CPU. */
#define RULE_LENT_WEIGHT	4
/* What it costs a preempted task to be switched in again. */
#define RULE_SWITCH_NS		5000
/* Wake-ups preempt only within this part of a CPU limit, */
#define RULE_PACE(quota)	((quota) - (quota) / 4)
/* which may be saved up for this long.  Together they stay below the limit. */
#define RULE_BURST(period)	((period) / 8)
/* A task passes one that wants this many times as much. */
#define RULE_WANTS_RATIO	2
/* A pick compares no more tasks than this. */
#define RULE_MAX_TASKS		16

/* The use of one thread that has had its share for a long time. */
#define RULE_FULL_USE		(RULE_ONE * RULE_MEMORY)
#define RULE_MAX_USE		0x7fffffff

/**
 * struct rule_task - what the rule knows of a task that wants a CPU
 * @lead: the CPU time that it has had beyond its share, in ns; negative if it is owed some
 * @awake: the CPU time that it has had since it last slept or polled, in ns
 * @vm: its VM, or zero for a task of the host
 * @use: its VM's use; for a task of the host, its own
 * @width: its VM's vCPUs, or one for a task of the host
 * @wants: the part of the time for which it has lately been runnable
 * @ahead: a thread of its VM began this turn with too great a lead
 * @admitted: it has been admitted to this turn before
 * @barred: it may not pass another task
 * @near_limit: it has not kept the pace of its CPU limit
 * @held: it has just woken, and wake-ups have run beyond the limit itself; or it is throttled
 * @running: it has the CPU, and has had it in this turn
 */
struct rule_task {
	s64	lead;
	u64	awake;
	u32	vm;
	u32	use;
	u32	width;
	u32	wants;
	bool	ahead;
	bool	admitted;
	bool	barred;
	bool	near_limit;
	bool	held;
	bool	running;
};

/*
 * Use is CPU time divided by the share of that CPU which the thread is due.  So
 * every busy VM has the same use for each vCPU, whatever the weights and however
 * its CPUs overlap with others', and only being idle lowers it.
 *
 * Returns a VM's use @turns later, if it has @spent that much in the first of them.
 */
static inline u32 rule_fade(u32 use, s32 spent, u32 turns)
{
	/* (15/16)^11 is a half. */
	const u32 half_life = RULE_MEMORY * 7 / 10;
	s64 sum = (s64)use - use / RULE_MEMORY + spent;
	u32 idle = turns - 1;

	if (sum <= 0 || idle / half_life >= 32)
		return 0;

	use = (sum < RULE_MAX_USE ? (u32)sum : RULE_MAX_USE) >> (idle / half_life);
	/* A fixed number of rounds, which the BPF verifier can follow. */
	for (u32 i = 1; i < half_life; i++)
		use -= i <= idle % half_life ? use / RULE_MEMORY : 0;
	return use;
}

/* May @t run, in this turn, although the fair class would run another task? */
static inline bool rule_admits(const struct rule_task *t, u32 turn_ns)
{
	return !t->barred && !t->near_limit && (t->admitted || t->lead <= RULE_LEAD(turn_ns));
}

/*
 * Will @t, which has @share of its CPU, be refused the next turn, which begins in
 * @left_ns?  Its whole VM then goes last, or its vCPUs would fall out of step.
 */
static inline bool rule_ends_ahead(const struct rule_task *t, bool runs, u32 share,
				   u32 left_ns, u32 turn_ns)
{
	s64 gain = (runs ? left_ns : 0) - (s64)((u64)left_ns * share / RULE_ONE);

	return t->lead + gain > RULE_LEAD(turn_ns);
}

/*
 * The order.  Between busy threads of two VMs it depends on nothing that differs from
 * CPU to CPU.  Those of one VM change places only between turns.
 */
static inline bool rule_before(const struct rule_task *a, const struct rule_task *b)
{
	u64 ours = (u64)a->use * b->width, theirs = (u64)b->use * a->width;

	if (a->vm != b->vm && a->ahead != b->ahead)
		return b->ahead;
	if (RULE_WANTS_RATIO * a->wants < b->wants || RULE_WANTS_RATIO * b->wants < a->wants)
		return a->wants < b->wants;
	if (a->vm != b->vm)
		return ours != theirs ? ours < theirs : a->vm < b->vm;
	return a->running != b->running ? a->running : a->lead < b->lead;
}

/* A task that wants this little is not starved by a lent weight, nor starves another. */
static inline bool rule_light(const struct rule_task *t)
{
	return t->wants < RULE_ONE / RULE_LENT_WEIGHT;
}

/* A task has only just woken until it has run for this long, so the work may soon be done. */
static inline u32 rule_brief_ns(u32 turn_ns)
{
	return turn_ns / RULE_LENT_WEIGHT;
}

/*
 * Does @t leave @other alone, whatever the order says?  VMs of like use take turns at being
 * first.  Servers would then wait whole turns, where they could alternate at each request.
 */
static inline bool rule_defers(const struct rule_task *t, const struct rule_task *other,
			       u32 turn_ns)
{
	return t->vm != other->vm && t->awake < turn_ns && other->awake < rule_brief_ns(turn_ns) &&
	       (u64)RULE_WANTS_RATIO * t->use * other->width >= (u64)other->use * t->width;
}

/*
 * How soon a CPU asks again after a task has deferred, if the turn ends in @left_ns.  Such
 * moments are fixed, so that its timer need not be set at every wake-up.
 */
static inline u32 rule_deferred_ns(u32 left_ns, u32 turn_ns)
{
	return (left_ns - 1) % rule_brief_ns(turn_ns) + 1;
}

/* May @t run in place of @fair, the fair class's choice?  The host's tasks keep their order. */
static inline bool rule_may_pass(const struct rule_task *t, const struct rule_task *fair,
				 u32 turn_ns)
{
	return (t->vm || fair->vm) && rule_admits(t, turn_ns) && !rule_defers(t, fair, turn_ns);
}

/* The fair class's choice, which is the first task, or whom it would choose if that is held. */
static inline int rule_fair_choice(const struct rule_task *tasks, int n)
{
	int fair = 0;

	for (int i = 1; i < n && tasks[0].held; i++) {
		if (!tasks[i].held && (!fair || tasks[i].lead < tasks[fair].lead))
			fair = i;
	}
	return fair;
}

/*
 * Which of @n tasks runs?  Only a light task passes the fair class's choice if that
 * is near its limit, which turns would make it spend faster, or if it is owed
 * @max_owed, which is all that the fair class remembers.
 */
static inline int rule_choose(const struct rule_task *tasks, int n, u32 turn_ns, s64 max_owed)
{
	int best = rule_fair_choice(tasks, n);
	const struct rule_task *fair = &tasks[best];
	bool firm = fair->near_limit || -fair->lead >= max_owed, rivals = false;

	for (int i = 1; i < n; i++) {
		rivals |= tasks[i].vm != tasks[0].vm;
		if (rule_may_pass(&tasks[i], fair, turn_ns) && (!firm || rule_light(&tasks[i])) &&
		    rule_before(&tasks[i], &tasks[best]))
			best = i;
	}
	return rivals ? best : 0;
}

/*
 * Do idle vCPUs lend their weight to task @i, which has @share of the CPU?  Only if
 * its VM, even after a whole turn, is under its share and has used less than each
 * neighbour.  A narrower one would not get back elsewhere what it lost here.  A task
 * that never runs out of work would not finish sooner, but only get more.
 */
static inline bool rule_lends(const struct rule_task *tasks, int n, int i, u32 share, u32 turn_ns)
{
	const struct rule_task *t = &tasks[i];
	u64 use = t->use + (u64)t->width * (RULE_ONE * RULE_ONE / share);
	bool lends = false;

	if (!t->vm || t->near_limit || t->awake >= (u64)turn_ns * RULE_LENT_WEIGHT)
		return false;

	for (int j = 0; j < n; j++) {
		const struct rule_task *other = &tasks[j];
		u32 width = t->width < other->width ? t->width : other->width;

		if (other->vm == t->vm || rule_light(other))
			continue;
		if (!other->vm || use >= other->use || use >= (u64)width * RULE_FULL_USE)
			return false;
		lends = true;
	}
	return lends;
}

/*
 * May task @i, which runs, poll for its next piece of work instead of sleeping?  Only
 * if it would preempt as it woke, and if all who wait are busy strangers.  Any other
 * might bring that work, or have just woken to some of its own.
 */
static inline bool rule_may_poll(const struct rule_task *tasks, int n, int i, u32 turn_ns)
{
	if (!tasks[i].vm || !rule_admits(&tasks[i], turn_ns))
		return false;

	for (int j = 0; j < n; j++) {
		if (j != i && (tasks[j].vm == tasks[i].vm || tasks[j].awake < turn_ns ||
			       !rule_before(&tasks[i], &tasks[j])))
			return false;
	}
	return true;
}

/*
 * To sleep and wake costs two switches, so a shorter wait gives a neighbour nothing.
 * A task polls for that long, unless its last wait was long even without them.
 */
static inline bool rule_poll_pays(u64 polled_ns, u64 last_wait_ns)
{
	return polled_ns < 2 * RULE_SWITCH_NS && last_wait_ns < 4 * RULE_SWITCH_NS;
}

/*
 * How much of the last @ns of a task's running, which has left it @awake, came soon after
 * it woke?  Batches save only such time.  If other time spends a limit, holding wake-ups
 * back would leave it all to the threads that do not sleep, and they may be spinning for them.
 */
static inline u64 rule_brief_part(u64 ns, u64 awake, u32 turn_ns)
{
	u64 later = awake > rule_brief_ns(turn_ns) ? awake - rule_brief_ns(turn_ns) : 0;

	return ns > later ? ns - later : 0;
}

/*
 * A server that is run at once answers requests one by one, for several times
 * the CPU time that it needs for a batch.  Returns when its cgroup will be back to
 * using @quota in each @period.  @until is the last result, and @ns the CPU time
 * that has been used since.
 */
static inline s64 rule_pace(s64 until, s64 now, u64 ns, u64 quota, u64 period)
{
	s64 earliest = now - (s64)RULE_BURST(period), latest = now + (s64)period;

	if (until < earliest)
		until = earliest;
	until += (s64)div64_u64((ns < period ? ns : period) * period, quota);
	return until < latest ? until : latest;
}

#endif /* _KERNEL_SCHED_SLICE_RULE_H */
