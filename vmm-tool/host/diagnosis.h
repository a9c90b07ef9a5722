// SPDX-License-Identifier: GPL-2.0-or-later
// What `pvslice check` says about a host: who had the CPUs, and what to do.
#ifndef PVSLICE_HOST_DIAGNOSIS_H_
#define PVSLICE_HOST_DIAGNOSIS_H_

#include <string>

#include "host/capabilities.h"
#include "host/checks.h"

namespace pvslice::host {

// Runs every check. Problems come before advice, and then what explains most.
// The findings point into the survey.
Findings Diagnose(const Accounts& accounts);

const char* SeverityName(Severity severity);

// Whether `pvslice tune` or only the patches can help; empty unless VMs wait
// for each other on a stock kernel.
std::string Outlook(const Accounts& accounts);

std::string DiagnosisAsText(const Survey& survey);
std::string DiagnosisAsJson(const Survey& survey);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_DIAGNOSIS_H_
