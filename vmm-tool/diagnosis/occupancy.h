// SPDX-License-Identifier: GPL-2.0-or-later
// Who ran on each CPU. A thread is taken to spread evenly over the CPUs that it
// moves among.
#ifndef PVSLICE_DIAGNOSIS_OCCUPANCY_H_
#define PVSLICE_DIAGNOSIS_OCCUPANCY_H_

#include <array>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "diagnosis/survey.h"

namespace pvslice::host {

// Why a vCPU waits. All but the last two say who had its CPU.
enum class Cause {
  kOtherVms,
  kOwnVcpus,
  kOwnThreads,  // The VMM's main, I/O and vhost threads.
  kServices,
  kRealTime,
  kInterrupts,
  kHypervisor,
  kUnseen,  // Processes that have ended, or that we may not see.
  kWeight,
  kQuota,
};
inline constexpr size_t kCauses = static_cast<size_t>(Cause::kQuota) + 1;

struct ByCause : std::array<double, kCauses> {
  ByCause() : array{} {}
  double& of(Cause cause) { return (*this)[static_cast<size_t>(cause)]; }
  double of(Cause cause) const { return (*this)[static_cast<size_t>(cause)]; }
  double total() const { return std::accumulate(begin(), end(), 0.0); }
};

// A VM, or the threads of one name.
struct Occupant {
  Cause cause = Cause::kOtherVms;
  std::string name;
  Service service;
  const SurveyedVm* vm = nullptr;
};

struct CpuOccupancy {
  // Every VM counts under kOtherVms here, with all its threads.
  ByCause run;
  double vcpu_run = 0;
  double vcpu_demand = 0;
  // The heaviest few of each cause, as indices of Occupancy::occupants.
  std::vector<std::pair<size_t, double>> heaviest;
};

// It points into the survey.
struct Occupancy {
  explicit Occupancy(const Survey& survey);

  double VcpuDemandOn(const CpuList& list) const;
  double RunOn(const CpuList& list, Cause cause) const;

  std::vector<Occupant> occupants;
  std::vector<CpuOccupancy> cpus;  // For every CPU that the survey names.
  // Each VM's threads that are not vCPUs.
  std::map<const SurveyedVm*, std::vector<const BusyThread*>> own_threads;
};

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_OCCUPANCY_H_
