// SPDX-License-Identifier: GPL-2.0-or-later
// Builds Bochs, which emulates the lab's Intel host.
#ifndef PVSLICE_BUILD_BOCHS_H_
#define PVSLICE_BUILD_BOCHS_H_

#include "absl/status/statusor.h"
#include "build/workspace.h"

namespace pvslice {

// A folder with the program `bochs` and what it needs to boot Linux from a CD:
// BIOS-bochs-latest, vgabios.bin, isolinux.bin and ldlinux.c32.
absl::StatusOr<Path> BuildBochs(const Workspace& workspace);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_BOCHS_H_
