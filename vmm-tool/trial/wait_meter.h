// SPDX-License-Identifier: GPL-2.0-or-later
// Measures how long one VM and its neighbours wait for CPUs.
#ifndef PVSLICE_TRIAL_WAIT_METER_H_
#define PVSLICE_TRIAL_WAIT_METER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/vm_lookup.h"
#include "results/results.h"

namespace pvslice::host {

// A source of waits. A trial knows none of its metrics by name.
class WaitMeter {
 public:
  virtual ~WaitMeter() = default;

  // As results record it.
  virtual const char* name() const = 0;

  // Those that the catalogue lacks. The first is what a trial is judged by.
  virtual std::vector<MetricDeclaration> Metrics() const = 0;

  // The VMs must last until Stop().
  virtual void Start(const VmProcess& vm, const RunningVms& neighbours) = 0;

  // The metrics of the time since Start(), which the caller has timed.
  virtual std::map<std::string, double> Stop(double seconds) = 0;

  // Whether those metrics leave the mechanisms almost nothing to gain.
  virtual bool HardlyWaited(
      const std::map<std::string, double>& metrics) const = 0;
};

// The best that this host allows.
std::unique_ptr<WaitMeter> MakeWaitMeter(const SystemFiles& files);

}  // namespace pvslice::host

#endif  // PVSLICE_TRIAL_WAIT_METER_H_
