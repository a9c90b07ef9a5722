// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of docs/reference.md, from the declarations that the tool runs on.
#ifndef PVSLICE_MANUAL_REFERENCE_H_
#define PVSLICE_MANUAL_REFERENCE_H_

#include "base/file.h"
#include "manual/blocks.h"

namespace pvslice {

// `workloads` is the folder with the shipped experiments, and `tool` is
// pvslice.
absl::StatusOr<NamedTexts> ReferenceBlocks(const Path& workloads,
                                           const Path& tool);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_REFERENCE_H_
