// SPDX-License-Identifier: GPL-2.0-or-later
// One line of a results file, to and from its JSON.
#ifndef PVSLICE_RESULTS_RECORD_H_
#define PVSLICE_RESULTS_RECORD_H_

#include <cstddef>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "results/results.h"

namespace pvslice {

inline constexpr size_t kMostRecordBytes = size_t{8} << 20;
inline constexpr int kMostRecordDepth = 32;

// One line, with its newline. Numbers that are not finite are stored as null.
std::string EncodeRecord(const RunHeader& header);
std::string EncodeRecord(const Sample& sample);
std::string EncodeRecord(const Timeline& timeline);
std::string EncodeRecord(const Tuning& tuning);

// A line that is not JSON, as one cut short is not.
struct BrokenRecord {};
// A kind of record that a later version added.
struct UnknownRecord {
  std::string kind;
};

using Record = std::variant<BrokenRecord, UnknownRecord, RunHeader, Sample,
                            Timeline, Tuning>;

// What a sample is warned of when its value of `metric` is NaN or infinite.
std::string NotFiniteWarning(const std::string& metric);

// Fails for a line beyond the limits, a newer version or a field of the wrong
// type. A metric that is null or not finite becomes a warning of its sample.
absl::StatusOr<Record> DecodeRecord(absl::string_view line);

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_RECORD_H_
