// SPDX-License-Identifier: GPL-2.0-or-later
// Which of the host's CPUs a plan's guests get, and which their clients.
#ifndef PVSLICE_EXPERIMENT_CPU_LAYOUT_H_
#define PVSLICE_EXPERIMENT_CPU_LAYOUT_H_

#include <vector>

#include "base/affinity.h"
#include "experiment/plan.h"

namespace pvslice {

// Either list is short if the host has too few CPUs.
struct CpuLayout {
  std::vector<int> guests;
  std::vector<int> clients;
  bool guests_share_a_core = false;  // Two of their CPUs are SMT siblings.
};

// The first of `allowed` are the guests', and the next their clients'. Under
// core scheduling a client skips the guests' cores: it would force their vCPUs
// idle, and they it. `root` is "/", or a made-up tree.
CpuLayout LayOutCpus(const Plan& plan,
                     const std::vector<int>& allowed = AllowedCpus(),
                     const Path& root = "/");

// How many CPUs the lab needs for that.
int LabCpus(const Plan& plan);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_CPU_LAYOUT_H_
