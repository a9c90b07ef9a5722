/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint of what the scheduler does with a vCPU. */
#if !defined(_TRACE_KVM_SLICE_CLIENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KVM_SLICE_CLIENT_H

#include <linux/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM kvm

TRACE_DEFINE_ENUM(SCHED_SLICE_GRANTED);
TRACE_DEFINE_ENUM(SCHED_SLICE_RETURNED);
TRACE_DEFINE_ENUM(SCHED_SLICE_EXPIRED);
TRACE_DEFINE_ENUM(SCHED_SLICE_REVOKED);
TRACE_DEFINE_ENUM(SCHED_SLICE_REFUSED_DEBT);
TRACE_DEFINE_ENUM(SCHED_SLICE_REFUSED_BACKOFF);
TRACE_DEFINE_ENUM(SCHED_SLICE_REFUSED_POLICY);
TRACE_DEFINE_ENUM(SCHED_SLICE_BORROWED);
TRACE_DEFINE_ENUM(SCHED_SLICE_BOOSTED);
TRACE_DEFINE_ENUM(SCHED_SLICE_BOOST_REFUSED);
TRACE_DEFINE_ENUM(SCHED_SLICE_TURN_BEGUN);
TRACE_DEFINE_ENUM(SCHED_SLICE_TURN_JOINED);
TRACE_DEFINE_ENUM(SCHED_SLICE_MOVED);

TRACE_EVENT(kvm_slice,
	TP_PROTO(unsigned int vcpu_id, unsigned int event),
	TP_ARGS(vcpu_id, event),

	TP_STRUCT__entry(
		__field(unsigned int, vcpu_id)
		__field(unsigned int, event)
	),

	TP_fast_assign(
		__entry->vcpu_id = vcpu_id;
		__entry->event = event;
	),

	TP_printk("vcpu %u %s", __entry->vcpu_id,
		  __print_symbolic(__entry->event,
				   { SCHED_SLICE_GRANTED, "granted" },
				   { SCHED_SLICE_RETURNED, "returned" },
				   { SCHED_SLICE_EXPIRED, "expired" },
				   { SCHED_SLICE_REVOKED, "revoked" },
				   { SCHED_SLICE_REFUSED_DEBT, "refused-debt" },
				   { SCHED_SLICE_REFUSED_BACKOFF, "refused-backoff" },
				   { SCHED_SLICE_REFUSED_POLICY, "refused-policy" },
				   { SCHED_SLICE_BORROWED, "borrowed" },
				   { SCHED_SLICE_BOOSTED, "boosted" },
				   { SCHED_SLICE_BOOST_REFUSED, "boost-refused" },
				   { SCHED_SLICE_TURN_BEGUN, "turn-begun" },
				   { SCHED_SLICE_TURN_JOINED, "turn-joined" },
				   { SCHED_SLICE_MOVED, "moved" }))
);

#endif /* _TRACE_KVM_SLICE_CLIENT_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ../../arch/x86/kvm
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE slice_client_trace

#include <trace/define_trace.h>
