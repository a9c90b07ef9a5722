// SPDX-License-Identifier: GPL-2.0-or-later
#include "waits/histogram.h"

#include <numeric>

namespace pvslice::host {

uint64_t WaitBucketStartNs(int bucket) {
  const int doublings = bucket / kWaitBucketsPerDoubling;
  const uint64_t step = bucket % kWaitBucketsPerDoubling;
  return kWaitUnitNs *
         (doublings == 0 ? step
                         : (kWaitBucketsPerDoubling + step) << (doublings - 1));
}

uint64_t WaitHistogram::CountBefore(int bucket) const {
  return std::accumulate(counts.begin(), counts.begin() + bucket, uint64_t{0});
}

std::optional<double> WaitHistogram::Quantile(double fraction) const {
  double rank = fraction * static_cast<double>(count());
  for (int bucket = 0; bucket < kWaitBuckets; ++bucket) {
    const auto here = static_cast<double>(counts[bucket]);
    if (here > 0 && rank <= here) {
      const auto start = static_cast<double>(WaitBucketStartNs(bucket));
      const auto end = static_cast<double>(WaitBucketStartNs(bucket + 1));
      return (start + (end - start) * rank / here) / 1e9;
    }
    rank -= here;
  }
  return std::nullopt;
}

}  // namespace pvslice::host
