/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The few types and functions of the kernel that the scheduler uses.  libbpf
 * finds each field's offset in the running kernel, so only the names matter.
 */
#ifndef PVSLICE_SCX_KERNEL_H
#define PVSLICE_SCX_KERNEL_H

#include <stdbool.h>
/* Only the headers of Linux 6.4 and later have this type, so we always use our own. */
#define bpf_iter_num uapi_bpf_iter_num
#include <linux/bpf.h>
#undef bpf_iter_num
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "interface.h"

typedef __u8 u8;
typedef __u32 u32;
typedef __s32 s32;
typedef __u64 u64;
typedef __s64 s64;

#define div64_u64(a, b)		((u64)(a) / (u64)(b))

#define CLOCK_MONOTONIC		1
#define ENOMEM			12
#define PF_VCPU			0x1
#define PF_EXITING		0x4
#define PR_SCHED_CORE_CREATE	1
#define MAX_RT_PRIO		100
#define SCHED_BATCH		3
#define SCHED_IDLE		5
#define RUNTIME_INF		(~0ULL)
#define TIMER_ABSOLUTE		0x1
#define TIMER_ON_THIS_CPU	0x2

/* These have had the same values since Linux 6.12. */
#define SCX_SLICE_INF		(~0ULL)
#define SCX_DSQ_LOCAL		(1ULL << 63 | 2)
#define SCX_TASK_QUEUED		0x1
#define SCX_ENQ_WAKEUP		0x1
#define SCX_ENQ_PREEMPT		(1ULL << 32)
#define SCX_ENQ_LAST		(1ULL << 41)
#define SCX_DEQ_SLEEP		0x1
#define SCX_WAKE_SYNC		0x10
#define SCX_KICK_PREEMPT	0x2
#define SCX_OPS_ENQ_LAST	0x2
#define SCX_OPS_ENQ_EXITING	0x4

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct cpumask {
	unsigned long bits[1];
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct kernfs_node {
	u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
	struct cgroup_subsys_state self;
	struct cgroup_subsys_state *subsys[1];
};

/* A mask is part of its owner unless the kernel is built for very many CPUs. */
struct cpuset {
	struct cpumask effective_cpus[1];
};

struct cpuset___apart {
	struct cpumask *effective_cpus;
};

struct cfs_bandwidth {
	s64 period;
	u64 quota;
	u64 burst;
};

struct task_group {
	struct cgroup_subsys_state css;
	int idle;
	unsigned long shares;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct sched_ext_entity {
	u32 flags;
	u32 weight;
	u64 slice;
	u64 dsq_vtime;
};

struct sched_entity {
	u64 sum_exec_runtime;
};

struct task_struct {
	unsigned int flags;
	struct sched_entity se;
	struct sched_ext_entity scx;
	struct task_group *sched_task_group;
	int prio;
	unsigned int policy;
	int nr_cpus_allowed;
	const struct cpumask *cpus_ptr;
	unsigned short migration_disabled;
	struct rcu_node *rcu_blocked_node;
	int pid;
	int tgid;
	u64 gtime;
};

struct scx_dispatch_q {
	u32 nr;
};

struct scx_rq {
	struct scx_dispatch_q local_dsq;
};

struct rq {
	struct scx_rq scx;
	struct task_struct *curr;
	struct task_struct *idle;
	const struct sched_class *next_class;
	unsigned int core_enabled;
};

struct scx_init_task_args {
	bool fork;
};

enum scx_exit_kind { SCX_EXIT_NONE };

struct scx_exit_info {
	enum scx_exit_kind kind;
	s64 exit_code;
	const char *reason;
	char *msg;
};

#pragma clang attribute pop

enum cgroup_subsys_id { cpuset_cgrp_id };

struct bpf_iter_num {
	u64 opaque[1];
};

struct bpf_iter_scx_dsq {
	u64 opaque[6];
};

struct sched_ext_ops {
	void (*select_cpu)(void);
	void (*enqueue)(void);
	void (*dispatch)(void);
	void (*tick)(void);
	void (*running)(void);
	void (*stopping)(void);
	void (*quiescent)(void);
	void (*yield)(void);
	void (*init_task)(void);
	void (*exit_task)(void);
	void (*init)(void);
	void (*exit)(void);
	u64 flags;
	char name[128];
};

const volatile struct scx_host host SEC(".rodata.host");

extern const struct rq runqueues __ksym;

void *bpf_rdonly_cast(const void *object, u32 type) __ksym;
int bpf_iter_num_new(struct bpf_iter_num *it, int from, int to) __ksym;
int *bpf_iter_num_next(struct bpf_iter_num *it) __ksym;
void bpf_iter_num_destroy(struct bpf_iter_num *it) __ksym;
int bpf_iter_scx_dsq_new(struct bpf_iter_scx_dsq *it, u64 dsq, u64 flags) __ksym;
struct task_struct *bpf_iter_scx_dsq_next(struct bpf_iter_scx_dsq *it) __ksym;
void bpf_iter_scx_dsq_destroy(struct bpf_iter_scx_dsq *it) __ksym;
bool bpf_cpumask_test_cpu(u32 cpu, const struct cpumask *mask) __ksym;
bool bpf_cpumask_intersects(const struct cpumask *a, const struct cpumask *b) __ksym;

s32 scx_bpf_create_dsq(u64 dsq, s32 node) __ksym;
s32 scx_bpf_dsq_nr_queued(u64 dsq) __ksym;
s32 scx_bpf_task_cpu(const struct task_struct *p) __ksym;
void scx_bpf_kick_cpu(s32 cpu, u64 flags) __ksym;
s32 scx_bpf_select_cpu_dfl(struct task_struct *p, s32 prev, u64 flags, bool *idle) __ksym;
s32 scx_bpf_pick_idle_cpu(const struct cpumask *allowed, u64 flags) __ksym;
bool scx_bpf_test_and_clear_cpu_idle(s32 cpu) __ksym;
const struct cpumask *scx_bpf_get_idle_cpumask(void) __ksym;
const struct cpumask *scx_bpf_get_idle_smtmask(void) __ksym;
const struct cpumask *scx_bpf_get_online_cpumask(void) __ksym;
void scx_bpf_put_idle_cpumask(const struct cpumask *mask) __ksym;
void scx_bpf_put_cpumask(const struct cpumask *mask) __ksym;
void scx_bpf_exit_bstr(s64 code, char *format, unsigned long long *data, u32 size) __ksym;

/* Linux 6.13 renamed these.  The verifier drops the calls that the kernel lacks. */
#define RENAMED(result, now, before, ...)		\
	result now(__VA_ARGS__) __ksym __weak;		\
	result before(__VA_ARGS__) __ksym __weak

RENAMED(void, scx_bpf_dsq_insert, scx_bpf_dispatch, struct task_struct *, u64, u64, u64);
RENAMED(void, scx_bpf_dsq_insert_vtime, scx_bpf_dispatch_vtime,
	struct task_struct *, u64, u64, u64, u64);
RENAMED(bool, scx_bpf_dsq_move_to_local, scx_bpf_consume, u64);
RENAMED(bool, scx_bpf_dsq_move, scx_bpf_dispatch_from_dsq,
	struct bpf_iter_scx_dsq *, struct task_struct *, u64, u64);
RENAMED(bool, scx_bpf_dsq_move_vtime, scx_bpf_dispatch_vtime_from_dsq,
	struct bpf_iter_scx_dsq *, struct task_struct *, u64, u64);
RENAMED(void, scx_bpf_dsq_move_set_vtime, scx_bpf_dispatch_from_dsq_set_vtime,
	struct bpf_iter_scx_dsq *, u64);

#define EITHER(now, before, ...) (host.old_names ? before(__VA_ARGS__) : now(__VA_ARGS__))

/* No slice ever runs out by itself: a CPU's timer, or else its tick, ends it. */
static __always_inline void insert_to_run(struct task_struct *p, u64 flags)
{
	EITHER(scx_bpf_dsq_insert, scx_bpf_dispatch, p, SCX_DSQ_LOCAL, SCX_SLICE_INF, flags);
}

static __always_inline void insert_sorted(struct task_struct *p, u64 dsq, u64 key)
{
	EITHER(scx_bpf_dsq_insert_vtime, scx_bpf_dispatch_vtime, p, dsq, SCX_SLICE_INF, key, 0);
}

static __always_inline bool move_first_to_run(u64 dsq)
{
	return EITHER(scx_bpf_dsq_move_to_local, scx_bpf_consume, dsq);
}

static __always_inline bool move_to_run(struct bpf_iter_scx_dsq *it, struct task_struct *p)
{
	return EITHER(scx_bpf_dsq_move, scx_bpf_dispatch_from_dsq, it, p, SCX_DSQ_LOCAL, 0);
}

static __always_inline bool move_sorted(struct bpf_iter_scx_dsq *it, struct task_struct *p,
					u64 dsq, u64 key)
{
	EITHER(scx_bpf_dsq_move_set_vtime, scx_bpf_dispatch_from_dsq_set_vtime, it, key);
	return EITHER(scx_bpf_dsq_move_vtime, scx_bpf_dispatch_vtime_from_dsq, it, p, dsq, 0);
}

/* Loops whose body the verifier checks once.  `break` and `return` are fine in them. */
#define repeat(times)									\
	for (struct bpf_iter_num count __attribute__((cleanup(bpf_iter_num_destroy))),	\
	     *begun = (bpf_iter_num_new(&count, 0, times), &count); bpf_iter_num_next(begun);)

#define for_each_queued(p, it, dsq)							\
	for (struct bpf_iter_scx_dsq cursor __attribute__((cleanup(bpf_iter_scx_dsq_destroy))), \
	     *it = (bpf_iter_scx_dsq_new(&cursor, dsq, 0), &cursor);			\
	     (p = bpf_iter_scx_dsq_next(it));)

#define kernel_object(type, address) \
	((type *)bpf_rdonly_cast((void *)(address), bpf_core_type_id_kernel(type)))

/*
 * The verifier checks such a function by itself, and not once for each caller.
 * It then takes every pointer argument to be possibly null.
 */
#define __apart			__attribute__((noinline))

#endif /* PVSLICE_SCX_KERNEL_H */
