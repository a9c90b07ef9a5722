// SPDX-License-Identifier: GPL-2.0-or-later
// What a host supports, and what could not be read on it.
#ifndef PVSLICE_DIAGNOSIS_CAPABILITIES_H_
#define PVSLICE_DIAGNOSIS_CAPABILITIES_H_

#include <string>
#include <vector>

#include "diagnosis/survey.h"

namespace pvslice::host {

struct Capability {
  std::string key;    // For scripts: "slice_extension".
  std::string label;  // For people.
  std::string state;  // "on", "off" or "absent".
  std::string detail;
};

std::vector<Capability> Capabilities(const Survey& survey);

// Why KVM's counters in debugfs cannot be read; empty if they can.
std::string WhyNoKvmCounters(const SystemFiles& files);

// What the checks had the facts to judge on this host, in words.
std::vector<std::string> WhatWasLookedAt(const Survey& survey);

struct Unread {
  std::string what;
  std::string why;
};

std::vector<Unread> WhatWasNotRead(const Survey& survey);

}  // namespace pvslice::host

#endif  // PVSLICE_DIAGNOSIS_CAPABILITIES_H_
