// SPDX-License-Identifier: GPL-2.0-or-later
// The --interval flag of check and top.
#ifndef PVSLICE_CLI_INTERVAL_H_
#define PVSLICE_CLI_INTERVAL_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/parse.h"
#include "base/status.h"

namespace pvslice {

// Seconds, as "0.5", or with a unit, as "500ms".
inline absl::StatusOr<absl::Duration> ParseInterval(const std::string& text) {
  absl::StatusOr<absl::Duration> interval =
      ParseTime(text, absl::ZeroDuration());
  RETURN_IF_ERROR(WithContext(interval.status(), "--interval"));
  return interval;
}

}  // namespace pvslice

#endif  // PVSLICE_CLI_INTERVAL_H_
