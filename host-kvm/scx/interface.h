/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the scheduler and the program that loads it tell each other. */
#ifndef PVSLICE_SCX_INTERFACE_H
#define PVSLICE_SCX_INTERFACE_H

#include <linux/types.h>

#define SCX_NAME		"pvslice"
#define SCX_MAX_CPUS		4096
#define SCX_MAX_VMS		16384

/* The same bits as in /proc/PID/sched_slice on the patched kernel. */
#define SCX_YIELD		0x02
#define SCX_WAKE_BOOST		0x04
#define SCX_CO_START		0x08
#define SCX_SPREAD		0x10

/* How many times a cgroup's weight counts: the fair class's cgroup_mode. */
enum scx_weight_mode {
	SCX_WEIGHT_ONCE,
	SCX_WEIGHT_PER_BUSY_CPU,
	SCX_WEIGHT_PER_CPU,
	SCX_WEIGHT_PER_THREAD,
};

/* The section .rodata.host, which is fixed when the programs are loaded. */
struct scx_host {
	__u32	turn_ns;
	__u32	cpus;			/* the highest possible CPU, plus one */
	__u32	old_names;		/* the kernel's functions are named as in 6.12 */
};

/* The section .data.settings, which may change at any time. */
struct scx_settings {
	__u32	default_policy;
	__u32	weight_mode;
	__u32	smt;			/* some core has several CPUs online */
	/* Each cache's online CPUs form a ring, in which this is the next. */
	__u16	near[SCX_MAX_CPUS];
};

/* The kernel's own exit codes have only bits from 32 up. */
#define SCX_CODE_CORE_SCHEDULING	1
#define SCX_CODE_RESTART		(1ULL << 48)

/* The section .data.ending.  @kind is zero while the scheduler runs. */
struct scx_ending {
	__u64	code;
	__u32	kind;
	char	reason[124];
	char	message[512];
};

enum scx_counter {
	SCX_WAKE_BOOSTS,
	SCX_IO_THREAD_BOOSTS,
	SCX_WAKE_BOOSTS_REFUSED,
	SCX_CO_STARTS,
	SCX_CO_STARTED_RUNS,
	SCX_BORROWED_RUNS,
	SCX_SPREAD_MOVES,
	SCX_COUNTERS
};

/**
 * struct scx_vm - a value of the map "vms", whose key is a process's id
 * @place: its place in the order: the turn, whether it is ahead, and its use
 * @spent: the use that has been reported in that turn
 * @votes: how many of its threads will end that turn with too great a lead
 * @width: its vCPUs
 * @started_in: the last turn in which one of them ran on a contested CPU
 * @counters: see enum scx_counter
 */
struct scx_vm {
	__u64	place;
	__s32	spent;
	__s32	votes;
	__u32	width;
	__u32	started_in;
	__u64	counters[SCX_COUNTERS];
};

/**
 * struct scx_limit - a value of the map "limits", whose key is a cgroup's id
 * @periods: the periods of its CPU limit in which it ran
 * @throttled_periods: those in which it emptied its bucket
 * @throttled_ns: how long its threads have been parked for that, added up
 * @ran_in: the last of the former
 * @throttled_in: the last of the latter
 *
 * The kernel does not hear of a limit that we enforce, so cpu.stat lacks these.
 */
struct scx_limit {
	__u64	periods;
	__u64	throttled_periods;
	__u64	throttled_ns;
	__u32	ran_in;
	__u32	throttled_in;
};

#endif /* PVSLICE_SCX_INTERFACE_H */
