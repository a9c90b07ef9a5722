// SPDX-License-Identifier: GPL-2.0-or-later
// Runs a program again and again, through a warm-up and a measured window.
#ifndef PVSLICE_HARNESS_REPEATED_H_
#define PVSLICE_HARNESS_REPEATED_H_

#include "base/process.h"
#include "harness/driver.h"

namespace pvslice {

// One operation is one run. The last may end after the time is up, and the
// window lasts until it does. The output is the last run's. If the job asks for
// metrics, each is the median of the runs that printed it.
absl::StatusOr<Measurement> RunRepeatedly(const ProcessSpec& program,
                                          const Job& job, Window* window);

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_REPEATED_H_
