// SPDX-License-Identifier: GPL-2.0-or-later
// What a comparison opens with, whatever its format.
#ifndef PVSLICE_REPORT_OPENING_H_
#define PVSLICE_REPORT_OPENING_H_

#include <string>
#include <vector>

#include "base/table.h"
#include "report/analysis.h"
#include "report/verdict.h"

namespace pvslice {

struct OpeningSection {
  std::string heading;
  std::vector<Verdict> verdicts;
  Table table;  // Often without rows.
};

// The answer of a capacity run, or else the brief verdicts on each case.
std::vector<OpeningSection> Opening(const Analysis& analysis);

// "At load 2x, pooled (emulated)".
std::string CaseHeading(const RunHeader& header, const std::string& case_name);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_OPENING_H_
