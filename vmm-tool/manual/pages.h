// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the files of the manual whose generated parts are out of date.
#ifndef PVSLICE_MANUAL_PAGES_H_
#define PVSLICE_MANUAL_PAGES_H_

#include "base/file.h"
#include "manual/blocks.h"

namespace pvslice {

// What each of them should hold, by its path below `source`. `tool` is pvslice.
absl::StatusOr<NamedTexts> StalePages(const Path& source, const Path& tool);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_PAGES_H_
