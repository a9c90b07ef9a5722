// SPDX-License-Identifier: GPL-2.0-or-later
// A run's results on disk: written as they arrive, and read back even if the
// run was cut short.
#ifndef PVSLICE_RESULTS_STORE_H_
#define PVSLICE_RESULTS_STORE_H_

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "results/results.h"

namespace pvslice {

inline constexpr const char* kResultsFileName = "samples.jsonl";
inline constexpr size_t kMostResultsBytes = size_t{64} << 20;

// Appends to DIR/samples.jsonl, which it keeps locked against a second writer.
class ResultsWriter {
 public:
  // Makes `dir` if need be. Refuses to overwrite anything but the lone header
  // of a run that measured nothing.
  static absl::StatusOr<ResultsWriter> Create(const Path& dir,
                                              const RunHeader& header);

  // Continues stored results, without their last line if that is torn.
  static absl::StatusOr<ResultsWriter> Resume(const Path& dir);

  // On success the record is on disk. On failure no part of it is.
  absl::Status Append(const Sample& sample);
  absl::Status Append(const Timeline& timeline);
  absl::Status Append(const Tuning& tuning);

 private:
  ResultsWriter(Path path, Fd fd)
      : path_(std::move(path)), fd_(std::move(fd)) {}
  static absl::StatusOr<ResultsWriter> Lock(const Path& dir, int flags);
  absl::Status CutTo(size_t size);
  absl::Status AppendLine(const std::string& line);

  Path path_;
  Fd fd_;
  size_t size_ = 0;  // Of the whole lines.
};

// Every failure is bad input.
absl::StatusOr<Results> ReadResults(const Path& dir_or_file);

bool HasSamples(const Path& dir);

// ResultsWriter::Create() would refuse too, but only after the builds.
absl::Status RefuseToOverwrite(const Path& dir);

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_STORE_H_
