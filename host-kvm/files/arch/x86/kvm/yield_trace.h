/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint of ranked yield. */
#if !defined(_TRACE_KVM_YIELD_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KVM_YIELD_H

#include <linux/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM kvm

TRACE_EVENT(kvm_ranked_yield,
	TP_PROTO(unsigned int vcpu_id, unsigned int target_id, unsigned int rank,
		 bool accepted),
	TP_ARGS(vcpu_id, target_id, rank, accepted),

	TP_STRUCT__entry(
		__field(unsigned int, vcpu_id)
		__field(unsigned int, target_id)
		__field(unsigned int, rank)
		__field(bool, accepted)
	),

	TP_fast_assign(
		__entry->vcpu_id = vcpu_id;
		__entry->target_id = target_id;
		__entry->rank = rank;
		__entry->accepted = accepted;
	),

	TP_printk("vcpu %u target %u rank %u %s", __entry->vcpu_id,
		  __entry->target_id, __entry->rank,
		  __entry->accepted ? "accepted" : "refused")
);

#endif /* _TRACE_KVM_YIELD_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ../../arch/x86/kvm
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE yield_trace

#include <trace/define_trace.h>
