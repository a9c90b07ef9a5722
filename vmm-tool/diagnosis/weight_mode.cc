// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/weight_mode.h"

#include <algorithm>

namespace pvslice::host {
namespace {

// The kernel asks only version 2 for a cpuset, and only that has this file.
double CpusetSize(const Survey& survey, Path cgroup) {
  for (; cgroup.has_parent_path(); cgroup = cgroup.parent_path()) {
    const CpuMask cpus =
        ParseCpuMask(survey.files.Text(cgroup / "cpuset.cpus.effective"));
    if (cpus.any()) return static_cast<double>(cpus.count());
  }
  return std::max(1.0, static_cast<double>(survey.topology.online.count()));
}

}  // namespace

double TimesCounted(WeightMode mode, const Survey& survey,
                    const std::string& cgroup, double vcpus, double cpus) {
  switch (mode) {
    case WeightMode::kUp:
      return std::clamp(cpus, 1.0, vcpus);
    case WeightMode::kConcur:
      // A cpuset has at least the CPUs that its threads are allowed.
      return vcpus <= cpus ? vcpus
                           : std::min(vcpus, CpusetSize(survey, cgroup));
    case WeightMode::kMax:
      return CpusetSize(survey, cgroup);
    case WeightMode::kTasks:
      return vcpus;
    case WeightMode::kSmp:
      break;
  }
  return 1;
}

}  // namespace pvslice::host
