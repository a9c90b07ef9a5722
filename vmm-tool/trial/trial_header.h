// SPDX-License-Identifier: GPL-2.0-or-later
// What a trial records of itself and of its host.
#ifndef PVSLICE_TRIAL_TRIAL_HEADER_H_
#define PVSLICE_TRIAL_TRIAL_HEADER_H_

#include "absl/status/statusor.h"
#include "control/back_end.h"
#include "trial/live_trial.h"
#include "trial/probe.h"
#include "trial/wait_meter.h"

namespace pvslice::host {

inline constexpr const char* kTrialCase = "live";
inline constexpr const char* kTrialOff = "off";
inline constexpr const char* kTrialOn = "on";

struct TrialFacts {
  const VmProcess& vm;
  size_t vms = 0;  // On the host.
  const BackEnd& back_end;
  const WaitMeter& meter;
  ProbeResult probed;  // Of one run before the trial; empty without a probe.
};

// Bad input if the trial cannot be judged by the headline that it names.
absl::StatusOr<RunHeader> MakeTrialHeader(const SystemFiles& files,
                                          const LiveTrial& trial,
                                          const TrialFacts& facts);

}  // namespace pvslice::host

#endif  // PVSLICE_TRIAL_TRIAL_HEADER_H_
