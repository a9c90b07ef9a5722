// SPDX-License-Identifier: GPL-2.0-or-later
// The manual's tables and plot of results, as docs/figures/tables.toml lays
// them out.
#ifndef PVSLICE_MANUAL_FIGURES_H_
#define PVSLICE_MANUAL_FIGURES_H_

#include <string>

#include "manual/blocks.h"
#include "manual/stored_runs.h"

namespace pvslice {

// A block for each table of `layout`, "commands" with each run's command line,
// and "plot", which is SVG. A row whose run is not stored is left out, but a
// stored run that no row shows is an error.
absl::StatusOr<NamedTexts> FigureBlocks(const std::string& layout,
                                        const StoredRuns& runs);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_FIGURES_H_
