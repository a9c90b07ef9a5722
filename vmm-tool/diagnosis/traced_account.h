// SPDX-License-Identifier: GPL-2.0-or-later
// Puts who the trace saw on a VM's CPUs in place of who was probably there.
#ifndef PVSLICE_DIAGNOSIS_TRACED_ACCOUNT_H_
#define PVSLICE_DIAGNOSIS_TRACED_ACCOUNT_H_

#include <map>
#include <vector>

#include "diagnosis/occupancy.h"
#include "diagnosis/survey.h"

namespace pvslice::host {

struct Account;

// Gives the trace's PIDs the names that the survey knows them by. It points
// into the survey.
class RivalNames {
 public:
  explicit RivalNames(const Survey& survey);

  // For each cause the few that weigh most, and of all the heaviest first.
  std::vector<Occupant> Heaviest(const Rivals& rivals) const;

 private:
  Occupant OccupantOf(const Rival& rival) const;

  std::map<int, const SurveyedVm*> vms_;
  std::map<int, const BusyThread*> processes_;
};

// Leaves the estimate in `account` if the trace has missed most of the wait.
void ApplyTrace(const SurveyedVm& vm, const RivalNames& names,
                Account& account);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_TRACED_ACCOUNT_H_
