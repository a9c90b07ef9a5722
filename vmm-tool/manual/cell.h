// SPDX-License-Identifier: GPL-2.0-or-later
// One cell of a table of figures, from a few words that say what it shows.
#ifndef PVSLICE_MANUAL_CELL_H_
#define PVSLICE_MANUAL_CELL_H_

#include <string>

#include "report/analysis.h"

namespace pvslice {

// `formula` is FIGURE VARIANTS[/BASELINE] [METRIC]; docs/figures/tables.toml
// explains it. The cell is empty if the case has none of those figures.
absl::StatusOr<std::string> FigureCell(const std::string& formula,
                                       const Analysis& run,
                                       const CaseAnalysis& of);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_CELL_H_
