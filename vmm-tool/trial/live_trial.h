// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a running VM's mechanisms off and on by turns, and stores what it and
// its neighbours did in each block of time.
#ifndef PVSLICE_TRIAL_LIVE_TRIAL_H_
#define PVSLICE_TRIAL_LIVE_TRIAL_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "control/mechanisms.h"
#include "host/system_files.h"

namespace pvslice::host {

struct LiveTrial {
  std::string vm;  // A name, ID, UUID or PID.
  Mechanisms on = kAllMechanisms;
  int runs = 0;  // Each is one block off and one on.
  uint64_t seed = 0;
  absl::Duration warmup;  // After each change, before its block.
  absl::Duration time;    // Of a block.
  std::vector<std::string> probe;
  absl::Duration probe_timeout;
  // "METRIC", "METRIC=lower" or "METRIC=higher"; empty to have it chosen.
  std::string headline;
  Path out;
};

// Whether each block is on. Each run has one of each, in a seeded order, so
// that a drift or a cycle in the load falls on both alike.
std::vector<bool> TrialBlocks(int runs, uint64_t seed);

// The VM's policy is put back however this ends, SIGKILL included. The blocks
// before a failure stay stored.
absl::Status RunLiveTrial(const SystemFiles& files, const LiveTrial& trial,
                          std::ostream& progress);

}  // namespace pvslice::host

#endif  // PVSLICE_TRIAL_LIVE_TRIAL_H_
