// SPDX-License-Identifier: GPL-2.0-or-later
// Pieces of sentences, and the user's own text made fit to stand among them.
#ifndef PVSLICE_REPORT_PROSE_H_
#define PVSLICE_REPORT_PROSE_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "report/analysis.h"

namespace pvslice {

// Printable lines, without the blank ones at either end. Tabs become spaces.
std::vector<std::string> LinesOf(absl::string_view text);

// Printable text whose lines are joined by spaces.
std::string AsParagraph(absl::string_view text);

// "a", "a and b", "a, b and c".
std::string JoinWithAnd(const std::vector<std::string>& phrases);

// "1 VM", "3 VMs".
std::string Counted(size_t count, const std::string& noun);

// "79% lower", "4.80 times as high" or "2.00 points higher": never a figure
// with a multiplication sign, which looks like a load.
std::string SizeInWords(const Metric& metric, const Change& change);

// "50% of the CPU time", and the same without the words.
std::string ShareInWords(double percent);
std::string WholePercent(double percent);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_PROSE_H_
