/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much CPU time each thread is due.  On the patched kernel the fair class
 * knows that; under sched_ext the kernel enforces no weight and no limit.
 *
 * Everything here is a pure function of numbers, so that it can be tested
 * outside the kernel.  The includer provides the integer types and slice_rule.h.
 */
#ifndef PVSLICE_SCX_SHARE_H
#define PVSLICE_SCX_SHARE_H

/* The weight of a thread at nice 0, and of a cgroup whose cpu.weight is 100. */
#define SHARE_NORMAL		(1ULL << 16)
#define SHARE_LEAST		16
/* A nanosecond of CPU time is this much virtual time, divided by the weight. */
#define SHARE_TIME_SHIFT	24
/* The unit of fractions that need to be finer than RULE_ONE. */
#define SHARE_FINE		(1ULL << 20)
/* A thread that had a CPU to itself for longer, with no tick, is charged as for this long. */
#define SHARE_MAX_RUN_NS	(1ULL << 34)

/* The instruction set that we compile for has no signed division. */
static inline s64 share_divide(s64 a, u64 b)
{
	return a < 0 ? -(s64)((u64)-a / b) : (s64)((u64)a / b);
}

/**
 * struct share_clock - the virtual time of one CPU
 * @weight: the sum of its threads' weights
 * @sum: the sum of their virtual times, each multiplied by its weight, modulo 2^64
 * @now: the weighted mean of those times
 *
 * A thread's virtual time advances as it runs, more slowly the heavier it is.  It
 * has had exactly its share when that equals @now.  @sum is exact, so rounding
 * does not add up.
 */
struct share_clock {
	u64	weight;
	u64	sum;
	u64	now;
};

static inline void share_settle(struct share_clock *clock)
{
	if (clock->weight)
		clock->now += share_divide((s64)(clock->sum - clock->now * clock->weight),
					   clock->weight);
}

/* The CPU time that a thread has had beyond its share, in ns. */
static inline s64 share_lead(const struct share_clock *clock, u64 vtime, u64 weight)
{
	return (s64)((vtime - clock->now) * weight) >> SHARE_TIME_SHIFT;
}

/* Returns the virtual time of a thread that has run for @ns more. */
static inline u64 share_run(struct share_clock *clock, u64 vtime, u64 weight, u64 ns)
{
	u64 step = (ns << SHARE_TIME_SHIFT) / weight;

	clock->sum += step * weight;
	share_settle(clock);
	return vtime + step;
}

/* Returns the virtual time at which a new thread has @lead.  Alone, it has none. */
static inline u64 share_join(struct share_clock *clock, u64 weight, s64 lead)
{
	s64 scaled = lead * (1LL << SHARE_TIME_SHIFT);
	u64 vtime = clock->now;

	/* The others are owed what the thread has had too much, so the mean moves. */
	if (clock->weight) {
		clock->now += share_divide(scaled, clock->weight);
		vtime = clock->now + share_divide(scaled, weight);
	}
	clock->weight += weight;
	clock->sum += vtime * weight;
	share_settle(clock);
	return vtime;
}

static inline void share_leave(struct share_clock *clock, u64 vtime, u64 weight)
{
	clock->weight -= weight;
	clock->sum -= vtime * weight;
	share_settle(clock);
}

/* The part of a CPU that @weight is due beside @others, in RULE_ONE. */
static inline u32 share_of(u64 weight, u64 others)
{
	u64 share = weight * RULE_ONE / (weight + others);

	return share ? (u32)share : 1;
}

/* A sleeper pays its lead off as fast as if it were waiting, but earns nothing more. */
static inline s64 share_after_sleep(s64 lead, u64 slept_ns, u64 weight, u64 others)
{
	u64 part = weight * SHARE_FINE / (weight + others) + 1;
	u64 paid = slept_ns >> 40 ? (u64)lead : slept_ns * part / SHARE_FINE;

	if (lead <= 0)
		return lead;
	return paid < (u64)lead ? lead - (s64)paid : 0;
}

/*
 * The lead with which a thread joins another of its VM.  What it is owed mostly becomes
 * that sibling's lead.  If it were more, the VM would sit out turns, and be owed more still.
 */
static inline s64 share_beside_sibling(s64 lead, u32 turn_ns)
{
	s64 least = -(s64)(turn_ns / 4);

	return lead > least ? lead : least;
}

/*
 * The lead that a thread takes away from a clock, which it joined with at most @before
 * and on which it @ran for so long.  Whoever joins with a credit gives all who are there
 * a lead, and takes it back on leaving.  One that is there only briefly must not keep it.
 */
static inline s64 share_own_lead(s64 lead, s64 before, u64 ran)
{
	s64 most = (before > 0 ? before : 0) + (s64)ran + RULE_SWITCH_NS;

	return lead < most ? lead : most;
}

/*
 * The rule has nothing to gain between two threads of one VM, or two tasks of the host.
 * So, as in the fair class, a @waker that has no lead preempts one that has been @running
 * for a turn.  That one may be spinning for it, and the wait would raise its demand until
 * it never came first again.  Being held makes no difference, since the spinning would
 * spend the same limit.
 */
static inline bool share_preempts_kin(const struct rule_task *waker,
				      const struct rule_task *running, u32 turn_ns)
{
	return waker->vm == running->vm && waker->lead <= 0 && running->awake >= turn_ns;
}

/* Moves @mean towards a @value that has lasted for @ns.  Both are below 2^43. */
static inline u64 share_follow(u64 mean, u64 value, u64 ns, u64 memory_ns)
{
	u64 kept = memory_ns * SHARE_FINE / (memory_ns + ns);

	return (mean * kept + value * (SHARE_FINE - kept) + SHARE_FINE / 2) / SHARE_FINE;
}

/*
 * A thread of @weight, which is runnable for @wants of the time, is in a cgroup
 * whose members' weights add up to @load on average.  Returns its part of the
 * cgroup's own weight, @shares, while it is runnable.
 */
static inline u64 share_in_parent(u64 weight, u32 wants, u64 load, u64 shares)
{
	u64 own = weight * wants / RULE_ONE, others = load > own ? load - own : 0;
	u64 part = shares * (weight * SHARE_FINE / (weight + others)) / SHARE_FINE;

	return part > SHARE_LEAST ? part : SHARE_LEAST;
}

/*
 * A CPU limit is a bucket that fills with @quota in each @period, and holds one
 * quota and the cgroup's burst.  A cgroup that has emptied it runs again as soon
 * as there is anything in it, so it is slowed evenly and not stopped for long.
 *
 * The bucket's level is kept as the time at which it will be full.  Returns by how
 * much @ns of CPU time puts that off.
 */
static inline u64 share_refill_ns(u64 ns, u64 quota, u64 period)
{
	/* A period is at most a second, so this cannot overflow. */
	return (ns < SHARE_MAX_RUN_NS ? ns : SHARE_MAX_RUN_NS) * period / quota;
}

/* A bucket is low when it holds no more than this part of a quota. */
#define SHARE_RESERVE(period)	((period) / 4)

/*
 * A cgroup that is a little too fast would take many periods to empty its bucket,
 * and be over its limit in each.  So one that has used more than a period allows
 * loses all but the reserve.
 *
 * @before and @debt are how long the bucket needed to fill up, a period ago and now.
 * @burst is how long the cgroup's burst takes.  Returns the new debt.
 */
static inline u64 share_close_period(u64 before, u64 debt, u64 period, u64 burst)
{
	u64 low = period + burst - SHARE_RESERVE(period);

	return debt > before + burst + period / 16 && debt < low ? low : debt;
}

/*
 * What it costs a thread of @weight to wait for a CPU that has @load, and @kin threads of
 * its own VM.  A vCPU must run while its siblings do, so it avoids them at any price.  An
 * I/O thread counts each as three equals.  It would be refused beside a heavier stranger,
 * and wait there while its vCPUs polled for its work.  A CPU on which the thread @intrudes
 * is worse than any other.
 */
static inline u64 share_crowding(u64 load, u32 kin, u64 weight, bool vcpu, bool intrudes)
{
	return load + kin * (vcpu ? 1ULL << 48 : 2 * weight) + ((u64)intrudes << 60);
}

#endif /* PVSLICE_SCX_SHARE_H */
