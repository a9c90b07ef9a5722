/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint of slice extension. */
#if !defined(_TRACE_KVM_SLICE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KVM_SLICE_H

#include <linux/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM kvm

TRACE_EVENT(kvm_holder_preempted,
	TP_PROTO(unsigned int vcpu_id, u32 depth),
	TP_ARGS(vcpu_id, depth),

	TP_STRUCT__entry(
		__field(unsigned int, vcpu_id)
		__field(u32, depth)
	),

	TP_fast_assign(
		__entry->vcpu_id = vcpu_id;
		__entry->depth = depth;
	),

	TP_printk("vcpu %u depth %u", __entry->vcpu_id, __entry->depth)
);

#endif /* _TRACE_KVM_SLICE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ../../arch/x86/kvm
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE slice_trace

#include <trace/define_trace.h>
