// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/cpu_layout.h"

#include "control/journal.h"
#include "host/cpu_mask.h"

namespace pvslice {

CpuLayout LayOutCpus(const Plan& plan, const std::vector<int>& allowed,
                     const Path& root) {
  const Experiment& experiment = plan.experiment;
  const int clients = experiment.total_cpus() - experiment.host_cpus;
  CpuLayout layout;
  host::CpuMask guests_cores;
  for (const int cpu : allowed) {
    if (std::ssize(layout.guests) < experiment.host_cpus) {
      layout.guests.push_back(cpu);
      layout.guests_share_a_core |= guests_cores[cpu];
      const Path siblings =
          root / absl::StrCat("sys/devices/system/cpu/cpu", cpu,
                              "/topology/thread_siblings_list");
      guests_cores |=
          host::ParseCpuMask(host::ReadValue(siblings).value_or(""));
    } else if (std::ssize(layout.clients) < clients &&
               !(guests_cores[cpu] && plan.uses_core_scheduling())) {
      layout.clients.push_back(cpu);
    }
  }
  return layout;
}

int LabCpus(const Plan& plan) {
  const Experiment& experiment = plan.experiment;
  return experiment.total_cpus() +
         (plan.uses_core_scheduling() ? experiment.host_cpus % 2 : 0);
}

}  // namespace pvslice
