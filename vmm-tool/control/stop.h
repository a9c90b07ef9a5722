// SPDX-License-Identifier: GPL-2.0-or-later
// Turns everything off on a host, whatever its policies say, until the operator
// resumes. It never reads the policy file, which may be bad.
#ifndef PVSLICE_CONTROL_STOP_H_
#define PVSLICE_CONTROL_STOP_H_

#include "absl/status/status.h"
#include "base/file.h"

namespace pvslice::host {

// While this exists, the stop is renewed at each boot.
inline constexpr const char* kStopFile = "etc/pvslice/stopped";

inline bool StopIsWanted(const Path& root) { return Exists(root / kStopFile); }

// Whether a stop has turned this boot's switches off.
bool SwitchesAreStopped(const Path& root);

// The caller of these has LockPolicies().

// Turns the patched kernel's switches off, and records what they were. Our
// sched_ext scheduler watches kStopFile itself.
absl::Status StopSwitches(const Path& root);

// That, and takes all tuning back. Each step is tried even if another fails.
absl::Status StopHost(const Path& root);

// Puts the switches back. The tuning returns when the policy is next applied.
absl::Status ResumeHost(const Path& root);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_STOP_H_
