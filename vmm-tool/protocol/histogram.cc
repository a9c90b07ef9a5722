// SPDX-License-Identifier: GPL-2.0-or-later
#include "protocol/histogram.h"

#include <algorithm>
#include <bit>

namespace pvslice {
namespace {

// Each doubling is split into 2^kBits buckets.
constexpr int kBits = 5;
constexpr int64_t kLongestNs = int64_t{1} << 60;

size_t IndexOf(uint64_t ns) {
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(ns)) - kBits - 1);
  return (static_cast<size_t>(shift) << kBits) + (ns >> shift);
}

int64_t LowerBound(size_t index) {
  const size_t shift = std::max<size_t>(index >> kBits, 1) - 1;
  return static_cast<int64_t>((index - (shift << kBits)) << shift);
}

}  // namespace

Histogram Histogram::FromBuckets(const std::vector<Bucket>& buckets,
                                 int64_t max_ns) {
  Histogram histogram;
  histogram.max_ns_ = std::clamp<int64_t>(max_ns, 0, kLongestNs);
  for (const auto& [upper_ns, count] : buckets) {
    histogram.counts_[IndexOf(
        std::clamp<int64_t>(upper_ns, 1, histogram.max_ns_ + 1) - 1)] += count;
    histogram.count_ += count;
  }
  return histogram;
}

void Histogram::Record(int64_t ns) {
  ns = std::clamp<int64_t>(ns, 0, kLongestNs);
  ++counts_[IndexOf(ns)];
  ++count_;
  total_ns_ += ns;
  max_ns_ = std::max(max_ns_, ns);
}

void Histogram::Merge(const Histogram& other) {
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  count_ += other.count_;
  total_ns_ += other.total_ns_;
  max_ns_ = std::max(max_ns_, other.max_ns_);
}

double Histogram::QuantileNs(double fraction) const {
  double wanted = fraction * static_cast<double>(count_);
  for (size_t i = 0; i < counts_.size(); ++i) {
    const auto here = static_cast<double>(counts_[i]);
    if (here > 0 && here >= wanted) {
      const auto width = static_cast<double>(
          std::min(LowerBound(i + 1), max_ns_) - LowerBound(i));
      return static_cast<double>(LowerBound(i)) + width * wanted / here;
    }
    wanted -= here;
  }
  return static_cast<double>(max_ns_);
}

std::vector<Histogram::Bucket> Histogram::Buckets() const {
  std::vector<Bucket> buckets;
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0) buckets.push_back({LowerBound(i + 1), counts_[i]});
  }
  return buckets;
}

}  // namespace pvslice
