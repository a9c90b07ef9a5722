// SPDX-License-Identifier: GPL-2.0-only
/*
 * Separates a VM's threads that share one CPU.  Included by slice.c.
 *
 * Two vCPUs of a VM on one CPU never run together, so every exchange between
 * them costs context switches, whatever is lent to whom.  Wake-ups stack them
 * like that.  The load balancer parts them only after tens of milliseconds if
 * every CPU is busy, and never if the load is even.
 *
 * So a thread that is waited for, or is still waiting when a turn ends, goes to a
 * CPU with fewer of its siblings: alone if that evens the load out, or else in
 * exchange for a task of about the same load.  Neither process ends up more
 * crowded, so no swap undoes another.
 *
 * A thread that carries a VM's I/O gets stuck beside a vCPU as well.  It runs as
 * soon as it wakes and so is always ahead of its share, which keeps it queued, and
 * on the same CPU, while it sleeps.  Such a thread goes alone.  For the same reason
 * any light thread gets stuck on a busy CPU while others idle, so we wake it on one.
 */

/* Runqueues longer than this are not searched. */
#define SPREAD_MAX_TASKS	8
/* A CPU looks at one other at a time, this often. */
#define SPREAD_RETRY_NS		(500 * NSEC_PER_USEC)
/* A wake-up asks this many CPUs whether they are idle. */
#define SPREAD_IDLE_PROBES	4
/* A swap costs a bystander its cache, so both CPUs then rest for this long. */
#define SPREAD_REST_NS		(20 * NSEC_PER_MSEC)

/**
 * struct spread_rq - one CPU's state, under its rq lock
 * @retry_at: no search starts here before this rq clock
 * @rest_until: no task is moved in or out before this one
 * @last_tried: the CPU that the last search looked at
 * @last_probed: the CPU that a wake-up looked at last
 */
struct spread_rq {
	u64	retry_at;
	u64	rest_until;
	int	last_tried;
	int	last_probed;
};

static DEFINE_PER_CPU(struct spread_rq, spread_rqs);

static struct spread_rq *spread_rq_of(struct rq *rq)
{
	return per_cpu_ptr(&spread_rqs, cpu_of(rq));
}

/* cpu_load() does not show what the higher classes take. */
static bool spread_allowed(struct rq *rq)
{
	return rq->nr_running <= SPREAD_MAX_TASKS && cpu_active(cpu_of(rq)) &&
	       cpu_util_rt(rq) + cpu_util_dl(rq) < SCHED_CAPACITY_SCALE / 8 &&
	       rq_clock(rq) >= spread_rq_of(rq)->rest_until;
}

/* How many runnable threads of @p's process @rq has. */
static int spread_kin(struct rq *rq, struct task_struct *p)
{
	struct task_struct *other;
	int kin = 0, searched = 0;

	list_for_each_entry(other, &rq->cfs_tasks, se.group_node) {
		kin += same_thread_group(p, other) && !other->se.sched_delayed;
		if (++searched == SPREAD_MAX_TASKS)
			break;
	}
	return kin;
}

/* If @p shares @rq with a sibling, returns the next CPU to try, or else NULL. */
static struct rq *spread_next_rq(struct rq *rq, struct task_struct *p,
				 struct sched_domain *sd)
{
	struct spread_rq *spread = spread_rq_of(rq);
	int cpu;

	guard(rq_lock_irqsave)(rq);
	update_rq_clock(rq);
	WRITE_ONCE(spread->retry_at, rq_clock(rq) + SPREAD_RETRY_NS);
	if (!spread_allowed(rq) || spread_kin(rq, p) < 2)
		return NULL;

	for_each_cpu_wrap(cpu, sched_domain_span(sd), spread->last_tried + 1) {
		if (cpu != cpu_of(rq) && cpumask_test_cpu(cpu, p->cpus_ptr)) {
			spread->last_tried = cpu;
			return cpu_rq(cpu);
		}
	}
	return NULL;
}

/* Not can_migrate_task(), which refuses a task that is ahead of its share. */
static bool spread_can_move(struct task_struct *p, struct rq *src, struct rq *dst)
{
	return slice_runnable(p) && !task_on_cpu(src, p) && slice_donor(src) != p &&
	       !is_migration_disabled(p) && cpumask_test_cpu(cpu_of(dst), p->cpus_ptr) &&
	       !slice_throttled_between(p, cpu_of(src), cpu_of(dst));
}

static void spread_move(struct task_struct *p, struct rq *src, struct rq *dst)
{
	deactivate_task(src, p, DEQUEUE_NOCLOCK);
	set_task_cpu(p, cpu_of(dst));
	attach_task(dst, p);
}

/* A task of @dst that can change places with @p. */
static struct task_struct *spread_partner(struct task_struct *p, struct rq *src,
					  struct rq *dst)
{
	unsigned long load = task_h_load(p);
	struct task_struct *other;

	list_for_each_entry(other, &dst->cfs_tasks, se.group_node) {
		unsigned long other_load = task_h_load(other);

		if (2 * max(load, other_load) <= 3 * min(load, other_load) &&
		    spread_kin(src, other) < spread_kin(dst, other) &&
		    spread_can_move(other, dst, src))
			return other;
	}
	return NULL;
}

static bool spread_goes_alone(struct task_struct *p, struct rq *src, struct rq *dst)
{
	if (!p->slice.vcpu && p->slice.woken)
		return true;

	/* A gap wider than its load is narrowed; the rest is a margin for noise. */
	return 2 * cpu_load(src) >= 2 * cpu_load(dst) + 3 * task_h_load(p);
}

static void spread_try(struct task_struct *p, struct rq *src, struct rq *dst)
{
	struct task_struct *partner;

	guard(irqsave)();
	guard(double_rq_lock)(src, dst);
	update_rq_clock(src);
	update_rq_clock(dst);

	if (task_rq(p) != src || !spread_allowed(src) || !spread_allowed(dst) ||
	    spread_kin(src, p) < spread_kin(dst, p) + 2 || !spread_can_move(p, src, dst))
		return;

	if (spread_goes_alone(p, src, dst)) {
		spread_move(p, src, dst);
		slice_event(p, SCHED_SLICE_MOVED);
		return;
	}

	partner = spread_partner(p, src, dst);
	if (!partner)
		return;

	spread_move(p, src, dst);
	spread_move(partner, dst, src);
	slice_event(p, SCHED_SLICE_MOVED);
	spread_rq_of(src)->rest_until = rq_clock(src) + SPREAD_REST_NS;
	spread_rq_of(dst)->rest_until = rq_clock(dst) + SPREAD_REST_NS;
}

/* May move @p, which is waiting, to another CPU that shares the cache. */
static void slice_spread(struct task_struct *p)
{
	struct rq *src = task_rq(p), *dst;
	struct sched_domain *sd;

	if (!(slice_policy(p) & SCHED_SLICE_SPREAD) || READ_ONCE(p->nr_cpus_allowed) < 2 ||
	    READ_ONCE(spread_rq_of(src)->retry_at) - local_clock() <= SPREAD_RETRY_NS)
		return;

	guard(rcu)();
	sd = rcu_dereference(per_cpu(sd_llc, cpu_of(src)));
	dst = sd ? spread_next_rq(src, p, sd) : NULL;
	if (dst)
		spread_try(p, src, dst);
}

/* A thread that is waiting on @rq, which is locked, beside a sibling, or NULL. */
static struct task_struct *slice_stacked_thread(struct rq *rq)
{
	struct task_struct *p;
	int searched = 0;

	list_for_each_entry_reverse(p, &rq->cfs_tasks, se.group_node) {
		if (++searched > SPREAD_MAX_TASKS)
			break;
		if ((slice_policy(p) & SCHED_SLICE_SPREAD) && p->nr_cpus_allowed > 1 &&
		    p != slice_donor(rq) && slice_runnable(p) && spread_kin(rq, p) > 1)
			return p;
	}
	return NULL;
}

/* An idle CPU that shares @rq's cache and that @p may use, or -1. */
static int spread_idle_cpu(struct rq *rq, struct task_struct *p)
{
	struct spread_rq *spread = spread_rq_of(rq);
	int cpu, first = spread->last_probed + 1, probes = 0;
	struct sched_domain *sd;

	guard(rcu)();
	sd = rcu_dereference(per_cpu(sd_llc, cpu_of(rq)));
	if (!sd)
		return -1;

	for_each_cpu_wrap(cpu, sched_domain_span(sd), first) {
		spread->last_probed = cpu;
		if (cpumask_test_cpu(cpu, p->cpus_ptr) && available_idle_cpu(cpu))
			return cpu;
		if (++probes == SPREAD_IDLE_PROBES)
			break;
	}
	return -1;
}

/*
 * @p is being woken while its dequeue from @rq is delayed.  Returns true if that dequeue
 * has been completed, so that the wake-up goes on to choose a CPU.  @p sheds no lead.
 */
bool __slice_wakes_elsewhere(struct rq *rq, struct task_struct *p)
{
	int cpu;

	if (!(slice_policy(p) & SCHED_SLICE_SPREAD) || p->nr_cpus_allowed < 2 ||
	    task_on_cpu(rq, p) || is_migration_disabled(p))
		return false;

	cpu = spread_idle_cpu(rq, p);
	if (cpu < 0)
		return false;

	slice_charge(rq);
	if (slice_lead(rq, p) > 0)
		return false;

	/* select_idle_sibling() tries this one even where it would not search. */
	p->recent_used_cpu = cpu;
	dequeue_task(rq, p, DEQUEUE_SLEEP | DEQUEUE_DELAYED | DEQUEUE_NOCLOCK);
	return true;
}
