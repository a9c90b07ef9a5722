// SPDX-License-Identifier: GPL-2.0-or-later
// Weights that make VMs lose to those they compete with, at any level of the
// cgroup tree.
#ifndef PVSLICE_DIAGNOSIS_HANDICAP_H_
#define PVSLICE_DIAGNOSIS_HANDICAP_H_

#include <string>
#include <vector>

#include "diagnosis/survey.h"

namespace pvslice::host {

struct Handicap {
  Vms vms;
  CpuSetting weight;    // With no file if their threads' own priority is low.
  double vcpus = 0;     // That share the weight.
  double per_vcpu = 0;  // As this kernel counts it.
  // Whether it counts the weight anew for each thread, more or less.
  bool counted_per_thread = false;
  // The same of its rivals on the same CPUs, and in words what `usual` is.
  std::string usual_is = "the median weight of its neighbours";
  double usual = 0;
  double usual_per_vcpu = 0;
  // So far below them that it is worth saying before any VM waits.
  bool glaring = false;
};

// They point into the survey.
std::vector<Handicap> FindHandicaps(const Survey& survey);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_HANDICAP_H_
