// SPDX-License-Identifier: GPL-2.0-or-later
// The stored output of the user's command, cut down for a comparison.
#ifndef PVSLICE_REPORT_OUTPUTS_H_
#define PVSLICE_REPORT_OUTPUTS_H_

#include <string>
#include <vector>

#include "report/analysis.h"

namespace pvslice {

struct OutputExcerpt {
  std::string caption;             // "Output under full, run 4 (last 5 lines)".
  std::vector<std::string> lines;  // Printable.
};

// The end of each variant's last output.
std::vector<OutputExcerpt> LastOutputs(const CaseAnalysis& analysis);

// All that is stored. Runs of a variant that printed the same share an excerpt.
std::vector<OutputExcerpt> AllOutputs(const CaseAnalysis& analysis);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_OUTPUTS_H_
