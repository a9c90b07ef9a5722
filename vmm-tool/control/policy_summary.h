// SPDX-License-Identifier: GPL-2.0-or-later
// What `pvslice policy --check` makes of a policy file.
#ifndef PVSLICE_CONTROL_POLICY_SUMMARY_H_
#define PVSLICE_CONTROL_POLICY_SUMMARY_H_

#include <string>

#include "control/policy_file.h"

namespace pvslice::host {

std::string PolicyFileAsText(const PolicyFile& file);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_SUMMARY_H_
