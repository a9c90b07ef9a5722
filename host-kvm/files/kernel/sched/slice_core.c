// SPDX-License-Identifier: GPL-2.0-only
/*
 * Biases under core scheduling.  Included by slice.c.
 *
 * A core-wide pick finds the best task of each CPU, lets the best of those set
 * the core's cookie, and then gives each CPU a task that matches, or none.  We
 * act between the first two steps, so the last keeps trust domains apart as ever.
 *
 * The task that would set the cookie is the rival.  A task with another cookie
 * may take its place only if the rival is a fair task without a bias, and within
 * the same lead that it may have on its own CPU.  The core's CPUs share one
 * patience, since a bias on one of them can stop the tasks of all.
 */

/* Runqueues are searched for a cookie this far. */
#define CORE_MAX_SEARCH		16

/* Where @rq's patience is kept, and whether it is being spent or held. */
static struct slice_rq *slice_core_mood(struct rq *rq, bool *passing, bool *boosting)
{
	int cpu;

	if (!sched_core_enabled(rq))
		return slice_rq_of(rq);

	for_each_core_cpu_wrap(cpu, rq) {
		*passing |= slice_rq_of(cpu_rq(cpu))->passing;
		*boosting |= slice_rq_of(cpu_rq(cpu))->boosting;
	}
	return slice_rq_of(rq->core);
}

static struct task_struct *slice_any_task(struct rq *rq)
{
	return list_first_entry_or_null(&rq->cfs_tasks, struct task_struct, se.group_node);
}

/* Might a task on another CPU of the core keep @rq's only one from running? */
static bool slice_core_contended(struct rq *rq)
{
	struct task_struct *p = slice_any_task(rq), *other;
	int cpu;

	if (!sched_core_enabled(rq) || !p)
		return false;

	for_each_core_cpu_wrap(cpu, rq) {
		other = slice_any_task(cpu_rq(cpu));
		if (cpu_rq(cpu)->nr_running > 1 || (other && other->core_cookie != p->core_cookie))
			return true;
	}
	return false;
}

/* The rival, if running @p would stop it. */
static struct task_struct *slice_core_loser(struct rq *rq, struct task_struct *p)
{
	struct task_struct *rival = slice_rq_of(rq)->rival;

	return rival && rival->core_cookie != p->core_cookie ? rival : NULL;
}

static bool slice_core_allows(struct rq *rq, struct task_struct *p)
{
	struct task_struct *rival = slice_core_loser(rq, p);
	struct slice_rq *sr = slice_rq_of(rq);

	if (!rival)
		return true;

	return !sr->rival_stays &&
	       (task_rq(rival) == rq ||
		!slice_ahead_on_core(p, rival, sysctl_sched_base_slice, sr->forced_idle));
}

/* What @rq would run beside @rival without us, or @rival itself for nothing. */
static struct task_struct *slice_core_natural(struct rq *rq, struct task_struct *rival)
{
	struct task_struct *p;
	int searched = 0;

	if (rq->core_pick->core_cookie == rival->core_cookie)
		return rq->core_pick;

	list_for_each_entry(p, &rq->cfs_tasks, se.group_node) {
		if (!rival->core_cookie || ++searched > CORE_MAX_SEARCH)
			break;
		if (p->core_cookie == rival->core_cookie && slice_runnable(p) &&
		    !slice_out_of_quota(p))
			return p;
	}
	return rival;
}

static bool slice_core_picked_fair(struct rq *rq)
{
	return rq->core_pick->sched_class == &fair_sched_class && !rq->core_dl_server;
}

/* A task on @rq that has been given work and not yet run. */
static struct task_struct *slice_core_newcomer(struct rq *rq)
{
	struct task_struct *p;
	int searched = 0;

	list_for_each_entry(p, &slice_rq_of(rq)->claims, slice.node) {
		if (p->slice.reason == SCHED_CLAIM_GIVEN_WORK && !p->slice.served)
			return p;
		if (++searched == CLAIM_MAX_SEARCH)
			break;
	}
	return NULL;
}

/*
 * The CPU that chooses first can keep the core for its cookie.  That is one whose
 * bias goes on, or one with a newcomer, or else the one after the CPU that picks,
 * whose own bias may just have ended.
 */
static struct rq *slice_core_first(struct rq *rq)
{
	struct rq *biased = NULL, *called = NULL, *last = rq;
	struct task_struct *newcomer = NULL;
	struct slice_rq *sr;
	int cpu;

	for_each_core_cpu_wrap(cpu, rq) {
		last = cpu_rq(cpu);
		sr = slice_rq_of(last);
		if (sr->bias && ktime_before(ktime_get(), sr->expires))
			biased = last;
		if (!newcomer) {
			newcomer = slice_core_newcomer(last);
			called = last;
		}
	}
	if (!newcomer || !biased)
		return biased ?: newcomer ? called : last;

	sr = slice_rq_of(biased);
	if (newcomer->core_cookie == sr->biased->core_cookie)
		return biased;

	sr->hurried = true;
	return ktime_sub(ktime_get(), sr->began) < SLICE_FIRM_NS ? biased : called;
}

/* Lets @rq choose.  Returns its pick if that has a bias. */
static struct task_struct *slice_core_choose(struct rq *rq, struct task_struct *rival,
					     bool rival_stays, bool forced_idle)
{
	struct slice_rq *sr = slice_rq_of(rq);
	struct task_struct *natural, *p;

	if (!slice_core_picked_fair(rq)) {
		if (sr->bias)
			slice_end(rq, SCHED_SLICE_REVOKED);
		return NULL;
	}

	natural = slice_core_natural(rq, rival);
	sr->rival = rival;
	sr->rival_stays = rival_stays;
	sr->forced_idle = forced_idle;
	p = __slice_pick(rq, natural);
	sr->rival = NULL;

	if (sr->bias || p != natural)
		rq->core_pick = p;
	return sr->bias ? p : NULL;
}

/*
 * Called when each CPU has its core_pick, and @max is the best of them.  Returns
 * the task that is to set the cookie.
 */
struct task_struct *__slice_core_pick(struct rq *rq, struct task_struct *max, bool forced_idle)
{
	bool stays = !slice_core_picked_fair(task_rq(max));
	struct rq *first = slice_core_first(rq);
	struct task_struct *biased;
	int cpu;

	for_each_core_cpu_wrap(cpu, first) {
		biased = slice_core_choose(cpu_rq(cpu), max, stays, forced_idle);
		if (biased && !stays) {
			max = biased;
			stays = true;
		}
	}
	return max;
}

/* Must the pick be core-wide, even if it finds a task without a cookie? */
bool __slice_core_wanted(struct rq *rq)
{
	return slice_involved(rq);
}
