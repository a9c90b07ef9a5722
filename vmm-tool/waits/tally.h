// SPDX-License-Identifier: GPL-2.0-or-later
// What waits.bpf.c counts, and the tracer reads. This is both C and C++.
#ifndef PVSLICE_WAITS_TALLY_H_
#define PVSLICE_WAITS_TALLY_H_

#include <linux/types.h>

enum {
  // Each doubling has eight buckets, so from 1 µs none is over 12.5% wide. The
  // last one ends at 34 s, and also takes whatever is longer.
  kWaitUnitNs = 125,
  kWaitBucketsPerDoubling = 8,
  kWaitBuckets = 208,

  // Whoever causes an eighth of a tally's wait is sure to be among these.
  kNamedRivals = 8,
};

// Who had the CPU, as the thread that waited for it sees them.
enum RivalKind {
  kRivalUnknown,  // The CPU had not switched since the trace began.
  kRivalIdle,     // Nobody: the CPU was waking up, or a quota was spent.
  kRivalOwnVcpu,
  kRivalOwnThread,
  kRivalOtherVm,
  kRivalService,
  kRivalRealTime,
  kRivalInterrupts,
  kRivalKinds,
};

struct RivalProcess {
  __u32 pid;
  __u32 kind;
  __u64 name[2];  // Its comm. A VM's is not filled in.
};

struct NamedRival {
  struct RivalProcess who;
  __u64 ns;    // Since it took this place.
  __u64 rank;  // That, and the rank of the one whose place it took.
};

// A vCPU has a tally of its own, so CPUs do not contend for one. The other
// threads of a process share one, under the process's ID.
struct WaitTally {
  // The tracer writes these two, when it adds the tally.
  __u32 vm;
  __u32 is_vcpu;

  __u64 ended;  // Its thread has exited, so its ID may be another's by now.
  __u64 total_ns;
  __u64 rival_ns[kRivalKinds];
  __u32 buckets[kWaitBuckets];  // They wrap.
  struct NamedRival named[kNamedRivals];
};

static inline __u32 WaitBucketOf(__u64 ns) {
  __u64 units = ns / kWaitUnitNs;
  __u64 doublings = 0;
  // Leaves the highest four bits. BPF cannot count leading zeros.
  for (int step = 16; step > 0; step /= 2) {
    if (units >> step >= kWaitBucketsPerDoubling) {
      units >>= step;
      doublings += step;
    }
  }
  const __u64 bucket = doublings * kWaitBucketsPerDoubling + units;
  return bucket < kWaitBuckets ? (__u32)bucket : kWaitBuckets - 1;
}

#endif  // PVSLICE_WAITS_TALLY_H_
