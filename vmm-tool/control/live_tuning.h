// SPDX-License-Identifier: GPL-2.0-or-later
// Brings the settings of `pvslice tune` to a running host, and takes them
// back. Each `root` is "/", or a made-up tree.
#ifndef PVSLICE_CONTROL_LIVE_TUNING_H_
#define PVSLICE_CONTROL_LIVE_TUNING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "control/parameters.h"
#include "host/vm_lookup.h"

namespace pvslice::host {

// How the kernel derives the base slice from the number of CPUs.
inline constexpr const char* kSliceScaling = "tunable_scaling";

struct FileChange {
  std::string parameter;
  Path file;
  std::string from;
  std::string to;
};

struct ThreadChange {
  std::string vm;
  std::vector<int> threads;  // Its vCPUs and vhost workers.
};

struct LiveTuning {
  std::vector<FileChange> files;
  uint64_t thread_slice_ns = 0;
  std::vector<ThreadChange> vms;
  std::vector<std::string> neighbours;  // The VMs that were not named.
  std::vector<std::string> left_out;    // What cannot be done here, and why.

  bool empty() const { return files.empty() && vms.empty(); }
};

// Each of `vms` is a name, a manager's ID or a PID. Changes nothing.
absl::StatusOr<LiveTuning> PlanLiveTuning(const Parameters& parameters,
                                          const std::vector<std::string>& vms,
                                          const Path& root);

// The same for VMs that the caller has found. It names no neighbours.
absl::StatusOr<LiveTuning> PlanLiveTuning(const Parameters& parameters,
                                          const RunningVms& chosen,
                                          const SystemFiles& files);

// In plain decimal, or bad input if a running host should not be given it.
absl::StatusOr<std::string> CheckedTuningValue(const std::string& name,
                                               const std::string& value);

// Records the old values first. They stay on record through further calls.
absl::Status ApplyLiveTuning(const LiveTuning& tuning, const Path& root);

// Returns how many settings it put back.
absl::StatusOr<int> UndoLiveTuning(const Path& root);

bool HostIsTuned(const Path& root);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_LIVE_TUNING_H_
