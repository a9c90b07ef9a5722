// SPDX-License-Identifier: GPL-2.0-or-later
// What a run records of itself and of its host.
#ifndef PVSLICE_EXPERIMENT_RUN_HEADER_H_
#define PVSLICE_EXPERIMENT_RUN_HEADER_H_

#include "control/switches.h"
#include "experiment/fleet.h"
#include "experiment/plan.h"

namespace pvslice {

RunHeader MakeHeader(const Plan& plan, const GuestFiles& files,
                     const host::HostSwitches& switches);

// An error, which names the first difference, unless both are of the same run.
absl::Status CheckSameRun(const RunHeader& stored, const RunHeader& now);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_RUN_HEADER_H_
