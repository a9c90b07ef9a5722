// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which mechanisms each process gets.  Included by slice.c.
 *
 * A process that has vCPUs gets what the operator has chosen for it, or else the
 * host's default, as far as the host allows.  While no process gets anything, a
 * static key takes every hook out of the scheduler.
 */

DEFINE_STATIC_KEY_FALSE(sched_slice_used);

static DEFINE_MUTEX(slice_policy_mutex);
static LIST_HEAD(slice_groups);
static unsigned int slice_allowed, slice_by_default;

static unsigned int slice_due(struct sched_slice_group *group)
{
	unsigned int chosen = group->chosen ? group->choice : slice_by_default;

	/* The interface offers these two only together with ranked yield. */
	if (!(chosen & SCHED_SLICE_YIELD))
		chosen &= ~(SCHED_SLICE_CO_START | SCHED_SLICE_SPREAD);
	return chosen & slice_allowed;
}

/* Makes @rq forget its tasks.  Returns false if it has a grant, which its next pick ends. */
static bool slice_drain(struct rq *rq)
{
	struct slice_rq *sr = slice_rq_of(rq);

	guard(rq_lock_irqsave)(rq);
	slice_borrow_end(rq);
	sr->payer = NULL;
	sr->decision = (struct slice_decision){};
	return !slice_grantee(rq);
}

/* The hooks keep pointers to tasks valid, so they come first and go last. */
static void slice_apply_policies(void)
{
	struct sched_slice_group *group;
	unsigned int used = 0;
	int cpu;

	lockdep_assert_held(&slice_policy_mutex);

	list_for_each_entry(group, &slice_groups, node)
		used |= slice_due(group);
	if (used && !static_key_enabled(&sched_slice_used))
		static_branch_enable(&sched_slice_used);

	list_for_each_entry(group, &slice_groups, node)
		WRITE_ONCE(group->policy, slice_due(group));
	if (used || !static_key_enabled(&sched_slice_used))
		return;

	/* Those pointers are set under an rq lock, after a look at the policy. */
	synchronize_rcu();
	for_each_possible_cpu(cpu) {
		while (!slice_drain(cpu_rq(cpu)))
			schedule_timeout_uninterruptible(1);
	}
	static_branch_disable(&sched_slice_used);
}

/**
 * sched_slice_widen - count the vCPUs of a process
 * @p: one of its threads, which may have exited
 * @vcpus: how many it has gained, or lost if negative
 */
void sched_slice_widen(struct task_struct *p, int vcpus)
{
	struct sched_slice_group *group = slice_group(p);
	int before;

	guard(mutex)(&slice_policy_mutex);
	before = group->width;
	WRITE_ONCE(group->width, before + vcpus);

	if (!before) {
		list_add(&group->node, &slice_groups);
	} else if (!group->width) {
		list_del(&group->node);
		WRITE_ONCE(group->policy, 0);
	} else {
		return;
	}
	slice_apply_policies();
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_widen);

/**
 * sched_slice_set_host - set the mechanisms for the whole host
 * @allowed: the most that any process gets
 * @by_default: what one gets for which nothing has been chosen
 */
void sched_slice_set_host(unsigned int allowed, unsigned int by_default)
{
	guard(mutex)(&slice_policy_mutex);
	slice_allowed = allowed;
	slice_by_default = by_default;
	slice_apply_policies();
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_set_host);

/**
 * sched_slice_choose - set the mechanisms for one process
 * @p: one of its threads
 * @choice: the mechanisms, or SCHED_SLICE_DEFAULT
 */
void sched_slice_choose(struct task_struct *p, int choice)
{
	struct sched_slice_group *group = slice_group(p);

	guard(mutex)(&slice_policy_mutex);
	if (choice != SCHED_SLICE_DEFAULT)
		WRITE_ONCE(group->choice, choice & SCHED_SLICE_ALL);
	WRITE_ONCE(group->chosen, choice != SCHED_SLICE_DEFAULT);
	slice_apply_policies();
}

/* A VMM that forks, to become a daemon or to enter a jail, keeps the operator's choice. */
void sched_slice_inherit(struct signal_struct *child)
{
	struct sched_slice_group *parent = slice_group(current);

	child->slice.choice = READ_ONCE(parent->choice);
	child->slice.chosen = READ_ONCE(parent->chosen);
}

int sched_slice_choice(struct task_struct *p)
{
	struct sched_slice_group *group = slice_group(p);

	guard(mutex)(&slice_policy_mutex);
	return group->chosen ? group->choice : SCHED_SLICE_DEFAULT;
}

/**
 * sched_slice_policy - the mechanisms that a process gets now
 * @p: one of its threads
 */
unsigned int sched_slice_policy(struct task_struct *p)
{
	return slice_policy(p);
}
EXPORT_SYMBOL_FOR_KVM(sched_slice_policy);

/* <debugfs>/sched_slice_used takes the same patched branch as the hooks do. */
static int slice_used_get(void *unused, u64 *value)
{
	*value = slice_used();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(slice_used_fops, slice_used_get, NULL, "%llu\n");

static int __init slice_debugfs_init(void)
{
	debugfs_create_file_unsafe("sched_slice_used", 0444, NULL, NULL, &slice_used_fops);
	return 0;
}
late_initcall(slice_debugfs_init);
