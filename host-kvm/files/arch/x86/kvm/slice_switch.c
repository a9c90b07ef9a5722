// SPDX-License-Identifier: GPL-2.0-only
/* The host's switches and its default policy, which the scheduler applies to each VM. */
#include <linux/kvm_host.h>
#include <linux/moduleparam.h>

#include "slice_client.h"

static DEFINE_MUTEX(switch_mutex);
static unsigned int offered, switched_off;
static unsigned int default_policy = SCHED_SLICE_ALL;

static void tell_scheduler(void)
{
	unsigned int allowed = offered & ~switched_off;

	lockdep_assert_held(&switch_mutex);

	/* kvm.ranked_yield=N leaves nothing but grants. */
	if (switched_off & SCHED_SLICE_YIELD)
		allowed &= SCHED_SLICE_GRANTS;
	sched_slice_set_host(allowed, default_policy);
}

/* Says that KVM has the hooks for @mechanisms. */
void __init kvm_slice_offer(unsigned int mechanisms)
{
	guard(mutex)(&switch_mutex);
	offered |= mechanisms;
	tell_scheduler();
}

void kvm_slice_switch(unsigned int mechanism, bool on)
{
	guard(mutex)(&switch_mutex);
	switched_off = on ? switched_off & ~mechanism : switched_off | mechanism;
	tell_scheduler();
}

static int set_switch(const char *val, const struct kernel_param *kp)
{
	bool on = true;
	int err = val ? kstrtobool(val, &on) : 0;

	if (!err)
		kvm_slice_switch((unsigned long)kp->arg, on);
	return err;
}

static int get_switch(char *buffer, const struct kernel_param *kp)
{
	guard(mutex)(&switch_mutex);
	return sprintf(buffer, "%c\n", switched_off & (unsigned long)kp->arg ? 'N' : 'Y');
}

const struct kernel_param_ops kvm_slice_switch_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_switch,
	.get = get_switch,
};

KVM_SLICE_SWITCH(wake_boost, SCHED_SLICE_WAKE_BOOST,
		 "Let a VM that has used little preempt as it wakes (needs ranked_yield)");
KVM_SLICE_SWITCH(co_start, SCHED_SLICE_CO_START,
		 "Let a VM's vCPUs take their turns together (needs ranked_yield)");
#ifdef CONFIG_SCHED_SLICE_SPREAD
KVM_SLICE_SWITCH(spread, SCHED_SLICE_SPREAD,
		 "Move a VM's waiting thread off a sibling's CPU (needs ranked_yield)");
#endif

static int set_default_policy(const char *val, const struct kernel_param *kp)
{
	int err;

	guard(mutex)(&switch_mutex);
	err = param_set_uint_minmax(val, kp, 0, SCHED_SLICE_ALL);
	tell_scheduler();
	return err;
}

static const struct kernel_param_ops default_policy_ops = {
	.set = set_default_policy,
	.get = param_get_uint,
};
module_param_cb(default_policy, &default_policy_ops, &default_policy, 0644);
MODULE_PARM_DESC(default_policy, "The mechanisms for a VM whose /proc/PID/sched_slice is not set");
