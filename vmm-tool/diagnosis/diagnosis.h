// SPDX-License-Identifier: GPL-2.0-or-later
// What `pvslice check` says about a host: who had the CPUs, and what to do.
#ifndef PVSLICE_DIAGNOSIS_DIAGNOSIS_H_
#define PVSLICE_DIAGNOSIS_DIAGNOSIS_H_

#include <set>
#include <string>

#include "diagnosis/capabilities.h"
#include "diagnosis/checks.h"

namespace pvslice::host {

// Runs every check. Problems come before advice, and then what explains most.
// The findings point into the survey.
Findings Diagnose(const Accounts& accounts);

// The PIDs of the VMs that the user asked about; none means all.
struct Focus {
  std::set<int> pids;

  bool Has(const SurveyedVm& vm) const {
    return pids.empty() || pids.contains(vm.process.pid);
  }
};

// Those of the whole host, and those that name a VM in focus, which then leads.
Findings Narrowed(Findings findings, const Focus& focus);

const char* SeverityName(Severity severity);

// Whether `pvslice tune` or only the patches can help; empty unless VMs wait
// for each other on a stock kernel.
std::string Outlook(const Accounts& accounts, const Focus& focus);

// WhatWasNotRead(), and the trace if there are VMs and it could not be had.
std::vector<Unread> WhatWasMissed(const Survey& survey);

std::string DiagnosisAsText(const Survey& survey, const Focus& focus = {});
std::string DiagnosisAsJson(const Survey& survey, const Focus& focus = {});

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_DIAGNOSIS_H_
