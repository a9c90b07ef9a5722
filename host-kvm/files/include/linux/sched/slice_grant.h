/* SPDX-License-Identifier: GPL-2.0-only */
/* Grants, for tasks that are in a critical section.  See kernel/sched/slice_grant.c. */
#ifndef _LINUX_SCHED_SLICE_GRANT_H
#define _LINUX_SCHED_SLICE_GRANT_H

#include <linux/time64.h>

/* A longer request is cut to this. */
#define SCHED_SLICE_MAX_GRANT_NS	(100 * NSEC_PER_USEC)

void sched_slice_give_back(void);

#endif /* _LINUX_SCHED_SLICE_GRANT_H */
