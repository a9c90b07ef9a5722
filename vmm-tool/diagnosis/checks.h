// SPDX-License-Identifier: GPL-2.0-or-later
// Turns the accounts, and settings that cost time, into findings. Each check is
// in the file check_NAME.cc.
#ifndef PVSLICE_DIAGNOSIS_CHECKS_H_
#define PVSLICE_DIAGNOSIS_CHECKS_H_

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/account.h"

namespace pvslice::host {

enum class Severity {
  kProblem,  // Seen to cost time.
  kAdvice,   // Likely to, now or once CPUs are contended.
};

struct Finding {
  std::string check;  // Stable, for scripts: "crowded-cpuset".
  Severity severity = Severity::kAdvice;
  Vms vms;  // Empty if it concerns the whole host.
  std::string evidence;
  std::string fix;
  double explains = 0;  // Of those VMs' waiting, in CPUs.

  // The same as a part of all their waiting; absent if it explains none.
  std::optional<double> explained_part() const;
};

using Findings = std::vector<Finding>;

// Who or what had the CPUs.
void CheckCrowding(const Accounts& accounts, Findings& findings);
void CheckQuota(const Accounts& accounts, Findings& findings);
void CheckWeight(const Accounts& accounts, Findings& findings);
void CheckStacking(const Accounts& accounts, Findings& findings);
void CheckIsolation(const Accounts& accounts, Findings& findings);
void CheckWidth(const Accounts& accounts, Findings& findings);
void CheckHostLoad(const Accounts& accounts, Findings& findings);
void CheckSteal(const Accounts& accounts, Findings& findings);
void CheckVmmWaits(const Accounts& accounts, Findings& findings);

// What slows a VM without making it wait for a CPU.
void CheckSmt(const Survey& survey, Findings& findings);
void CheckMemory(const Survey& survey, Findings& findings);
void CheckStorage(const Survey& survey, Findings& findings);
void CheckRemoteMemory(const Survey& survey, Findings& findings);
void CheckFrequency(const Survey& survey, Findings& findings);
void CheckTimers(const Survey& survey, Findings& findings);
void CheckSplitLocks(const Survey& survey, Findings& findings);
void CheckAcceleration(const Survey& survey, Findings& findings);
void CheckPauseExits(const Survey& survey, Findings& findings);
void CheckHaltPolling(const Survey& survey, Findings& findings);
void CheckKsm(const Survey& survey, Findings& findings);
void CheckNumaBalancing(const Survey& survey, Findings& findings);
void CheckPvSpinlocks(const Survey& survey, Findings& findings);
void CheckHypervSpinlocks(const Survey& survey, Findings& findings);
void CheckScheduler(const Survey& survey, Findings& findings);

// Why the kernel ejected our sched_ext scheduler; absent unless it did, and the
// scheduler has not started since.
std::optional<std::string> WhySchedulerWasEjected(const SystemFiles& files);

// The module parameter that turns PAUSE exits off, such as
// "kvm_intel.ple_gap"; empty if none does.
std::string ParameterDisablingPauseExits(const SystemFiles& files);

// A cause that explains less of a VM's wait gets no finding.
inline constexpr double kWorthAFinding = 0.15;

// The waiting VMs for which these causes together are worth a finding.
Vms VmsHeldUpBy(const Accounts& accounts, const std::vector<Cause>& causes);
// How much of their waiting they explain, in CPUs.
double ExplainedBy(const Accounts& accounts, const Vms& vms,
                   const std::vector<Cause>& causes);

// Makes mere advice of a finding about a quota, if the policy file says that
// the limits of all its VMs are intended.
void ExcuseIntendedLimit(Finding& finding);

// A problem if any of these VMs waits.
Severity SeverityFor(const Vms& vms);
Vms WaitingVms(const Survey& survey);
// And none waits, so that advice about overcommit has no use here.
bool AllVmsHaveTheirOwnCpus(const Survey& survey);
CpuMask AllowedTo(const Vms& vms);
std::string HowTo(Change change, const Vms& vms);

// The first `most` joined by `separator`, and how many more there are; never
// "and 1 more".
std::string JoinFirst(const std::vector<std::string>& items, size_t most,
                      const char* separator = ", ");
// "21 s", "12 ms" or "80 µs".
std::string FormatSeconds(double seconds);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_CHECKS_H_
