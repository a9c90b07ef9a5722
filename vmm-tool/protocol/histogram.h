// SPDX-License-Identifier: GPL-2.0-or-later
// Latencies, counted in buckets that are at most about 3% wide.
#ifndef PVSLICE_PROTOCOL_HISTOGRAM_H_
#define PVSLICE_PROTOCOL_HISTOGRAM_H_

#include <cstdint>
#include <vector>

namespace pvslice {

class Histogram {
 public:
  struct Bucket {
    int64_t upper_ns = 0;
    uint64_t count = 0;
  };

  // The inverse of Buckets(), but for total_ns(). Any input is safe.
  static Histogram FromBuckets(const std::vector<Bucket>& buckets,
                               int64_t max_ns);

  void Record(int64_t ns);
  void Merge(const Histogram& other);

  uint64_t count() const { return count_; }
  int64_t max_ns() const { return max_ns_; }
  int64_t total_ns() const { return total_ns_; }
  // Interpolated within its bucket; 0 if nothing was recorded.
  double QuantileNs(double fraction) const;
  // Rising, without the empty ones.
  std::vector<Bucket> Buckets() const;

 private:
  std::vector<uint64_t> counts_ = std::vector<uint64_t>(2048);
  uint64_t count_ = 0;
  int64_t max_ns_ = 0;
  int64_t total_ns_ = 0;
};

}  // namespace pvslice

#endif  // PVSLICE_PROTOCOL_HISTOGRAM_H_
