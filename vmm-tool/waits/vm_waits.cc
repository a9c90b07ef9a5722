// SPDX-License-Identifier: GPL-2.0-or-later
#include "waits/vm_waits.h"

#include <cstring>

#include "base/counters.h"

namespace pvslice::host {
namespace {

Rival RivalOf(const RivalProcess& who) {
  const auto* name = reinterpret_cast<const char*>(who.name);
  return {static_cast<RivalKind>(who.kind % kRivalKinds),
          static_cast<int>(who.pid),
          std::string(name, strnlen(name, sizeof who.name))};
}

Rivals RivalsBetween(const Rivals& from, const Rivals& to) {
  Rivals rise;
  for (int kind = 0; kind < kRivalKinds; ++kind)
    rise.by_kind[kind] = Increase(from.by_kind[kind], to.by_kind[kind]);
  for (const auto& [rival, ns] : to.named) {
    const auto then = from.named.find(rival);
    const uint64_t more =
        Increase(then == from.named.end() ? 0 : then->second, ns);
    if (more > 0) rise.named[rival] = more;
  }
  return rise;
}

}  // namespace

void VmWaits::Add(const WaitTally& before, const WaitTally& now) {
  // The difference is taken in 32 bits, so it survives a wrap.
  for (int bucket = 0; bucket < kWaitBuckets; ++bucket)
    histogram.counts[bucket] += now.buckets[bucket] - before.buckets[bucket];
  histogram.total_ns += now.total_ns - before.total_ns;
  Rivals& rivals = now.is_vcpu != 0 ? of_vcpus : of_other_threads;
  for (int kind = 0; kind < kRivalKinds; ++kind)
    rivals.by_kind[kind] += now.rival_ns[kind] - before.rival_ns[kind];
  for (const NamedRival& named : now.named) {
    if (named.ns > 0) rivals.named[RivalOf(named.who)] += named.ns;
  }
}

void VmWaits::ForgetNames() {
  of_vcpus.named.clear();
  of_other_threads.named.clear();
}

VmWaits VmWaits::Since(const VmWaits& earlier) const {
  VmWaits rise = {.of_vcpus = RivalsBetween(earlier.of_vcpus, of_vcpus),
                  .of_other_threads = RivalsBetween(earlier.of_other_threads,
                                                    of_other_threads)};
  for (int bucket = 0; bucket < kWaitBuckets; ++bucket) {
    rise.histogram.counts[bucket] =
        Increase(earlier.histogram.counts[bucket], histogram.counts[bucket]);
  }
  rise.histogram.total_ns =
      Increase(earlier.histogram.total_ns, histogram.total_ns);
  return rise;
}

}  // namespace pvslice::host
