// SPDX-License-Identifier: GPL-2.0-or-later
// Builds a QEMU package that installs beside the system's.
#ifndef PVSLICE_BUILD_QEMU_DEB_H_
#define PVSLICE_BUILD_QEMU_DEB_H_

#include <string>

#include "absl/status/statusor.h"
#include "build/workspace.h"

namespace pvslice {

// The path of the .deb, which has /usr/bin/qemu-system-x86_64-pvslice.
absl::StatusOr<Path> BuildQemuDeb(const Workspace& workspace,
                                  const std::string& series);

// Makes pvslice-qemu.deb in `out`, of a `program` built from the tree `source`.
absl::Status PackQemu(const Workspace& workspace, const Path& source,
                      const Path& program, const Path& out);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_QEMU_DEB_H_
