// SPDX-License-Identifier: GPL-2.0-or-later
// Searches for the best that an operator can do on a stock kernel, at equal
// weights: the variant `tuned`.
#ifndef PVSLICE_EXPERIMENT_TUNING_H_
#define PVSLICE_EXPERIMENT_TUNING_H_

#include <functional>
#include <optional>

#include "experiment/variant.h"
#include "results/metric.h"
#include "results/results.h"

namespace pvslice {

struct TuningSpace {
  Metric metric;  // What to improve.
  // What this host lets us set.
  bool base_slice = true;
  bool thread_slice = true;
};

// One short sample of a stock host with these parameters. Samples of the same
// `round` get the same requests. Nothing if the guest finished no operation.
using TryParameters = std::function<absl::StatusOr<std::optional<Sample>>(
    const Parameters&, int round)>;

// About how many samples each of the next three takes.
inline constexpr int kSearchSamples = 31;
inline constexpr int kRunOffSamples = 10;
inline constexpr int kConfirmationSamples = 10;

// Slices first, which matter most; then halt polling; then PV sched yield.
absl::StatusOr<Tuning> SearchTuning(const TuningSpace& space,
                                    const TryParameters& attempt);
// For a further case: the defaults against the best of an earlier search.
absl::StatusOr<Tuning> RunOffTuning(const TuningSpace& space,
                                    const Tuning& searched,
                                    const TryParameters& attempt);

// The best of many short samples is often only the luckiest. So the choice
// meets the defaults again in fresh rounds, and gives way to them unless it
// wins all but one.
absl::StatusOr<Tuning> ConfirmTuning(const Metric& metric, Tuning chosen,
                                     const TryParameters& attempt);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_TUNING_H_
