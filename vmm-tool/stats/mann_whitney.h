// SPDX-License-Identifier: GPL-2.0-or-later
// The Mann-Whitney test of whether two samples come from one distribution.
#ifndef PVSLICE_STATS_MANN_WHITNEY_H_
#define PVSLICE_STATS_MANN_WHITNEY_H_

#include <cstddef>
#include <vector>

namespace pvslice {

inline constexpr double kSignificance = 0.05;

// Two samples of the same size can be significant only from this size on.
inline constexpr int kFewestSignificantRuns = 4;

// Samples whose sizes multiply to at most this get the exact distribution, and
// larger ones its normal approximation.
inline constexpr size_t kMostExactPairs = 625;

// The two-sided p. Tied values share their mean rank. No sample is empty.
double MannWhitneyP(const std::vector<double>& a, const std::vector<double>& b);

// The same by the normal approximation, corrected for ties and for continuity.
double ApproximateMannWhitneyP(const std::vector<double>& a,
                               const std::vector<double>& b);

struct RejectionRegion {
  size_t largest_u = 0;
  double probability = 0;  // Of both tails together.
};

// The widest two-sided region of probability at most kSignificance, for samples
// without ties. If they are too small to have one, it is U = 0 with its larger
// probability.
RejectionRegion MannWhitneyRejection(size_t n, size_t m);

}  // namespace pvslice

#endif  // PVSLICE_STATS_MANN_WHITNEY_H_
