// SPDX-License-Identifier: GPL-2.0-or-later
// Settings of a host and of its VMs' threads, by name.
#ifndef PVSLICE_CONTROL_PARAMETERS_H_
#define PVSLICE_CONTROL_PARAMETERS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice::host {

using Parameters = std::map<std::string, std::string>;

// What `pvslice tune` can set on a stock kernel.
inline constexpr const char* kBaseSlice = "base_slice_ns";  // The scheduler's.
inline constexpr const char* kHaltPoll = "halt_poll_ns";    // The kvm module's.
inline constexpr const char* kThreadSlice = "thread_slice_ns";  // A VM's.
inline constexpr const char* kPvSchedYield = "pv_sched_yield";  // A VM's.

std::vector<std::string> TuningNames();

// The range is that of sched_setattr(), which would round the rest in silence.
absl::StatusOr<int> ParseThreadSlice(const std::string& ns);

// "KEY=VALUE" words, of those four.
absl::StatusOr<Parameters> ParseTuning(const std::vector<std::string>& words);

// The inverse, with commas; "defaults" if there are none.
std::string TuningAsText(const Parameters& parameters);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_PARAMETERS_H_
