// SPDX-License-Identifier: GPL-2.0-or-later
// The table of everything that got significantly worse in the stored runs.
#ifndef PVSLICE_MANUAL_LOSSES_H_
#define PVSLICE_MANUAL_LOSSES_H_

#include <string>

#include "manual/stored_runs.h"

namespace pvslice {

// A row for each metric in which one of our variants is worse than a stock host
// of the same run, tuned or not. Nobody chooses the rows.
std::string LossTable(const StoredRuns& runs);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_LOSSES_H_
