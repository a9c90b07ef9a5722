// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the tail of the waits, which only a trace shows, to another meter's
// sums.
#ifndef PVSLICE_TRIAL_TRACED_METER_H_
#define PVSLICE_TRIAL_TRACED_METER_H_

#include <map>
#include <memory>
#include <string>

#include "trial/wait_meter.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {

// Between two readings, of the VM with this PID and of all the others.
std::map<std::string, double> TailMetrics(int pid, const WaitsByVm& before,
                                          const WaitsByVm& after);

std::unique_ptr<WaitMeter> MakeTracedMeter(std::unique_ptr<WaitTracer> tracer,
                                           std::unique_ptr<WaitMeter> sums);

}  // namespace pvslice::host

#endif  // PVSLICE_TRIAL_TRACED_METER_H_
