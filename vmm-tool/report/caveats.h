// SPDX-License-Identifier: GPL-2.0-or-later
// Reasons to doubt a run's figures.
#ifndef PVSLICE_REPORT_CAVEATS_H_
#define PVSLICE_REPORT_CAVEATS_H_

#include <string>
#include <vector>

#include "report/analysis.h"

namespace pvslice {

// A sentence on too few runs if that applies, and then each of the samples'
// warnings once, with how many samples have it.
std::vector<std::string> Caveats(const Analysis& analysis);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_CAVEATS_H_
