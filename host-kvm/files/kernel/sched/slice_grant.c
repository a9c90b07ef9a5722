// SPDX-License-Identifier: GPL-2.0-only
/*
 * Grants: a task that is in a critical section is not preempted yet.  Included by
 * slice.c.  A pinned hard timer ends a grant, and another never follows it.
 */
#include <linux/sched/slice_grant.h>

/* Grants that may expire in a row before requests are refused. */
#define GRANT_FREE_OVERRUNS	3
/* At worst, one request in 2^this + 1 is granted. */
#define GRANT_MAX_BACKOFF	6
/* The greatest lead for a grant, in turns.  A turn and a borrowed run leave less. */
#define GRANT_MAX_LEAD		2

/**
 * struct grant_rq - a CPU's grant, under its rq lock
 * @task: the current task if it has one, or else NULL
 * @ends: when it expires; never moved later
 */
struct grant_rq {
	struct task_struct	*task;
	ktime_t			ends;
};

static DEFINE_PER_CPU(struct grant_rq, grant_rqs);

static struct grant_rq *grant_rq_of(struct rq *rq)
{
	return per_cpu_ptr(&grant_rqs, cpu_of(rq));
}

static struct task_struct *slice_grantee(struct rq *rq)
{
	return grant_rq_of(rq)->task;
}

/* Ends @rq's grant; @event says why, unless it has expired. */
static void grant_end(struct rq *rq, enum sched_slice_event event)
{
	struct grant_rq *grant = grant_rq_of(rq);
	struct sched_slice *state = &grant->task->slice;
	struct sched_slice_client *client = READ_ONCE(state->client);

	if (ktime_get() >= grant->ends)
		event = SCHED_SLICE_EXPIRED;

	if (event == SCHED_SLICE_RETURNED) {
		state->overruns = 0;
	} else if (event == SCHED_SLICE_EXPIRED) {
		if (state->overruns < GRANT_FREE_OVERRUNS + GRANT_MAX_BACKOFF)
			state->overruns++;
		if (state->overruns > GRANT_FREE_OVERRUNS)
			state->refusals = 1 << (state->overruns - GRANT_FREE_OVERRUNS);
	}
	if (client)
		client->answer(client, event);
	grant->task = NULL;
	slice_rq_of(rq)->decision.leaving = true;
}

/* Asks the current task, which is about to be preempted, and answers it. */
static bool grant_begin(struct rq *rq)
{
	struct sched_slice_client *client = READ_ONCE(current->slice.client);
	enum sched_slice_event event = SCHED_SLICE_GRANTED;
	u64 ns;

	if (!client || !client->request || !(slice_policy(current) & SCHED_SLICE_GRANTS))
		return false;

	ns = min(client->request(client), SCHED_SLICE_MAX_GRANT_NS);
	if (!ns)
		return false;

	slice_charge(rq);
	if (!slice_may_pass(current)) {
		event = SCHED_SLICE_REFUSED_POLICY;
	} else if (current->slice.refusals) {
		current->slice.refusals--;
		event = SCHED_SLICE_REFUSED_BACKOFF;
	} else if (slice_lead(rq, current) > (s64)slice_look(rq)->ns * GRANT_MAX_LEAD) {
		event = SCHED_SLICE_REFUSED_DEBT;
	} else {
		*grant_rq_of(rq) = (struct grant_rq){ current, ktime_get() + slice_bias_ns(ns) };
	}
	client->answer(client, event);
	return event == SCHED_SLICE_GRANTED;
}

/* Does a grant keep @rq's current task running?  It may ask for one if it would be @preempted. */
static bool slice_grant_keeps_cpu(struct rq *rq, bool preempted)
{
	struct grant_rq *grant = grant_rq_of(rq);
	struct task_struct *p = slice_donor(rq);
	bool willing = !slice_rq_of(rq)->decision.leaving && task_current(rq, p) &&
		       slice_runnable(p);

	/* A core-wide pick on another CPU cannot ask, nor get an answer across in time. */
	if (likely(!grant->task))
		return preempted && willing && p == current && grant_begin(rq);

	if (willing && ktime_get() < grant->ends && slice_may_pass(p))
		return true;

	grant_end(rq, SCHED_SLICE_REVOKED);
	return false;
}

static void slice_grant_switch(struct rq *rq, struct task_struct *next)
{
	struct grant_rq *grant = grant_rq_of(rq);

	if (likely(!grant->task))
		return;

	if (next == grant->task && next->sched_class == &fair_sched_class)
		slice_pick_by(rq, grant->ends);
	else
		grant_end(rq, SCHED_SLICE_REVOKED);
}

/**
 * sched_slice_give_back - end the current task's grant, if it has one
 *
 * The task is preempted at its next opportunity.
 */
void sched_slice_give_back(void)
{
	struct rq_flags rf;
	struct rq *rq;

	rq = this_rq_lock_irq(&rf);
	if (slice_grantee(rq) == current) {
		grant_end(rq, SCHED_SLICE_RETURNED);
		resched_curr(rq);
	}
	rq_unlock_irq(rq, &rf);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_give_back);
