// SPDX-License-Identifier: GPL-2.0-or-later
// For each VM that waits: who or what had its CPUs, and how much of the wait
// that explains. docs/diagnose.md gives the method.
#ifndef PVSLICE_DIAGNOSIS_ACCOUNT_H_
#define PVSLICE_DIAGNOSIS_ACCOUNT_H_

#include <map>
#include <string>
#include <vector>

#include "diagnosis/handicap.h"
#include "diagnosis/occupancy.h"
#include "diagnosis/survey.h"
#include "diagnosis/traced_account.h"

namespace pvslice::host {

// Measured demand is a little noisy.
inline constexpr double kOverfull = 1.1;
// Of its periods, for a quota to count.
inline constexpr double kThrottledFraction = 0.05;
// Of the wait of a mostly idle VM, for others to be blamed for it.
inline constexpr double kHeldUpPart = 0.5;

// Every number is a part of the VM's wait, from 0 to 1.
struct Account {
  ByCause explained;
  double unexplained = 0;
  bool traced = false;  // Who had the CPUs was seen, and not estimated.
  // The VM waits when it is woken, and finds its CPUs taken or its quota spent.
  bool held_up_when_woken = false;
  std::map<std::string, double> quotas;  // kQuota, by cgroup.
  // For each cause, the occupants that weigh most, the heaviest first.
  std::map<Cause, std::vector<Occupant>> culprits;

  // Those worth a mention, the largest first.
  std::vector<Cause> Ranked() const;
  std::vector<std::string> Names(Cause cause) const;
};

// Of occupants by their blame, those worth naming for each cause.
std::vector<Occupant> Culprits(
    const std::multimap<double, Occupant, std::greater<>>& ranked);

// It points into the survey.
struct Accounts {
  explicit Accounts(const Survey& of);

  // Zero for a VM that does not wait.
  double Part(const SurveyedVm* vm, Cause cause) const;

  const Survey& survey;
  Occupancy occupancy;
  RivalNames rival_names;
  std::vector<Handicap> handicaps;
  std::map<const SurveyedVm*, Account> waiting;
};

struct CauseNames {
  const char* key;  // For scripts: "other_vms".
  const char* words;
};
CauseNames NamesOf(Cause cause);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_ACCOUNT_H_
