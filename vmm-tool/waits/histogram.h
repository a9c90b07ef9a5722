// SPDX-License-Identifier: GPL-2.0-or-later
// How many waits for a CPU there were of each length.
#ifndef PVSLICE_WAITS_HISTOGRAM_H_
#define PVSLICE_WAITS_HISTOGRAM_H_

#include <array>
#include <cstdint>
#include <optional>

#include "waits/tally.h"

namespace pvslice::host {

// The shortest wait that belongs in a bucket, and the end of the one before.
uint64_t WaitBucketStartNs(int bucket);

struct WaitHistogram {
  std::array<uint64_t, kWaitBuckets> counts = {};
  uint64_t total_ns = 0;

  uint64_t count() const { return CountBefore(kWaitBuckets); }
  uint64_t CountBefore(int bucket) const;

  // In seconds, and interpolated within its bucket. Absent if nothing waited.
  std::optional<double> Quantile(double fraction) const;
};

}  // namespace pvslice::host

#endif  // PVSLICE_WAITS_HISTOGRAM_H_
