// SPDX-License-Identifier: GPL-2.0-or-later
// What the kernel's weight mode makes of one cgroup's weight.
#ifndef PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_
#define PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_

#include <string>

#include "diagnosis/survey.h"
#include "host/weight_mode.h"

namespace pvslice::host {

// For a cgroup with so many runnable vCPUs, which are allowed so many CPUs.
double TimesCounted(WeightMode mode, const Survey& survey,
                    const std::string& cgroup, double vcpus, double cpus);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_WEIGHT_MODE_H_
