// SPDX-License-Identifier: GPL-2.0-or-later
// Builds kernel packages for real hosts and guests.
#ifndef PVSLICE_BUILD_KERNEL_DEB_H_
#define PVSLICE_BUILD_KERNEL_DEB_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "build/source.h"
#include "build/workspace.h"

namespace pvslice {

// The .config of Debian's own amd64 kernel of that series.
absl::StatusOr<std::string> DebiansConfig(const Workspace& workspace,
                                          const Upstream& upstream);

// A folder with the image's and the headers' .deb, from the .config file
// `config`, or if that is empty from Debian's.
absl::StatusOr<Path> BuildKernelDebs(const Workspace& workspace,
                                     const Path& config);

// A distribution's configuration without what only its own builders have: their
// keys and their release name.
absl::StatusOr<std::string> PortableConfig(std::string_view config);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_KERNEL_DEB_H_
