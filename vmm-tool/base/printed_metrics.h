// SPDX-License-Identifier: GPL-2.0-or-later
// The figures that a user's program prints for us.
#ifndef PVSLICE_BASE_PRINTED_METRICS_H_
#define PVSLICE_BASE_PRINTED_METRICS_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace pvslice {

// The JSON object of numbers on the last line of `output`.
absl::StatusOr<std::map<std::string, double>> MetricsOnLastLine(
    const std::string& output);

}  // namespace pvslice

#endif  // PVSLICE_BASE_PRINTED_METRICS_H_
