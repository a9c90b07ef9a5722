// SPDX-License-Identifier: GPL-2.0-or-later
// Prometheus's text format.
#ifndef PVSLICE_MONITORING_PROMETHEUS_H_
#define PVSLICE_MONITORING_PROMETHEUS_H_

#include <string>
#include <vector>

#include "diagnosis/survey.h"
#include "monitoring/top.h"

namespace pvslice::host {

// These have no metric in common, so their texts may be joined.
std::string BackEndAsPrometheus(const SystemFiles& files);
std::string TopAsPrometheus(const std::vector<TopRow>& rows);
std::string DiagnosisAsPrometheus(const Survey& survey);

}  // namespace pvslice::host

#endif  // PVSLICE_MONITORING_PROMETHEUS_H_
