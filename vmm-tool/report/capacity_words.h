// SPDX-License-Identifier: GPL-2.0-or-later
// The answer of a capacity run, as sentences and as a table.
#ifndef PVSLICE_REPORT_CAPACITY_WORDS_H_
#define PVSLICE_REPORT_CAPACITY_WORDS_H_

#include <string>
#include <vector>

#include "base/table.h"
#include "report/capacity.h"
#include "report/verdict.h"

namespace pvslice {

// "Objective: p99 at most 5.00 ms, by the median of each step's runs."
std::string ObjectiveInWords(const Capacity& capacity);

// "1.5x" for a load, and "1,600" for any other setting.
std::string FormatLevel(const Capacity& capacity, double level);

// One for each variant, in order.
std::vector<Verdict> CapacityVerdicts(const Capacity& capacity);

// The metric at each step under each variant.
Table CapacityTable(const Capacity& capacity);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_CAPACITY_WORDS_H_
