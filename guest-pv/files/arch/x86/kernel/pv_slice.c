// SPDX-License-Identifier: GPL-2.0-only
/* The guest's side of KVM's slice extension: set-up and the slow paths. */
#define pr_fmt(fmt) "kvm-guest: " fmt

#include <linux/cc_platform.h>
#include <linux/export.h>
#include <linux/kobject.h>
#include <linux/kvm_para.h>
#include <linux/moduleparam.h>
#include <linux/pv_slice.h>
#include <linux/sysfs.h>

#include <asm/msr.h>
#include <asm/smp.h>

DEFINE_PER_CPU_ALIGNED(struct kvm_slice, pv_slice);
EXPORT_PER_CPU_SYMBOL(pv_slice);

static bool nopvslice __initdata;

static int __init parse_nopvslice(char *arg)
{
	nopvslice = true;
	return 0;
}
early_param("nopvslice", parse_nopvslice);

static bool wake_q __read_mostly = true;
module_param(wake_q, bool, 0644);
MODULE_PARM_DESC(wake_q, "Keep a section open until its deferred wake-ups are delivered");

/* An interrupt's locks are released inside the section of the thread below. */
static __always_inline bool pv_slice_user_section_open(void)
{
	phys_addr_t word = raw_cpu_read(pv_slice.user_word);

	return word && READ_ONCE(*(u16 *)__va(word)) &
		       (KVM_SLICE_USER_REQUEST | KVM_SLICE_USER_GUEST_GRANT);
}

/* Called when a section closes during a grant. */
notrace void pv_slice_give_back(void)
{
	/* An NMI leaves it to the code that it interrupted, or to the timer. */
	if (!raw_cpu_read(pv_slice.depth) && !in_nmi() && !pv_slice_user_section_open())
		kvm_hypercall1(KVM_HC_SLICE, KVM_SLICE_GIVE_BACK);
}
EXPORT_SYMBOL(pv_slice_give_back);

void __pv_slice_task_enter(void)
{
	if (!READ_ONCE(wake_q))
		return;

	guard(preempt)();
	current->pv_slice_depth++;
	pv_slice_enter();
}

void __pv_slice_task_leave(void)
{
	guard(preempt)();
	if (current->pv_slice_depth) {
		current->pv_slice_depth--;
		pv_slice_leave();
	}
}

void __pv_slice_wait_for(int cpu)
{
	this_cpu_write(pv_slice.waiting_for, per_cpu(x86_cpu_to_apicid, cpu) + 1);
	if (vcpu_is_preempted(cpu) && !in_nmi())
		kvm_hypercall1(KVM_HC_SLICE, KVM_SLICE_WAIT);
}

/* A failed write means that we were resumed on a host without the feature. */
void pv_slice_cpu_online(void)
{
	if (boot_cpu_has(X86_FEATURE_PV_SLICE))
		wrmsrq_safe(MSR_KVM_SLICE,
			    slow_virt_to_phys(this_cpu_ptr(&pv_slice)) | KVM_SLICE_ENABLED);
}

void pv_slice_cpu_offline(void)
{
	if (boot_cpu_has(X86_FEATURE_PV_SLICE))
		wrmsrq_safe(MSR_KVM_SLICE, 0);
}

/* Runs before alternatives are applied. */
void __init pv_slice_init(void)
{
	u64 id;

	if (!kvm_para_has_feature(KVM_FEATURE_PV_SLICE))
		return;

	/* The CPUID bit could mean something else on another host. */
	if (rdmsrq_safe(MSR_KVM_SLICE_ID, &id) || id >> 32 != KVM_SLICE_MAGIC || !(u32)id)
		return;

	if (nopvslice || cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT)) {
		pr_info("PV slice extension disabled\n");
		return;
	}

	setup_force_cpu_cap(X86_FEATURE_PV_SLICE);
	pr_info("PV slice extension enabled\n");
}

/*
 * An interrupt during patching can have run a patched lock and an unpatched
 * unlock.  Here no lock is held and no other CPU is up, so start afresh.
 */
static int __init pv_slice_settle(void)
{
	this_cpu_write(pv_slice.depth, 0);
	return 0;
}
early_initcall(pv_slice_settle);

static ssize_t active_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", pv_slice_active());
}

static struct kobj_attribute active_attr = __ATTR_RO(active);

#ifdef CONFIG_PARAVIRT_SLICE_USER
static ssize_t user_threads_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", atomic_read(&pv_slice_user_threads));
}

static struct kobj_attribute user_threads_attr = __ATTR_RO(user_threads);
#endif

static struct attribute *pv_slice_attrs[] = {
	&active_attr.attr,
#ifdef CONFIG_PARAVIRT_SLICE_USER
	&user_threads_attr.attr,
#endif
	NULL
};

static const struct attribute_group pv_slice_group = {
	.name = "pvslice",
	.attrs = pv_slice_attrs,
};

static int __init pv_slice_sysfs_init(void)
{
	return sysfs_create_group(kernel_kobj, &pv_slice_group);
}
late_initcall(pv_slice_sysfs_init);
