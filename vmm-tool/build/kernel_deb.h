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
// keys, their release name, and a later step that signs the modules. The build
// then signs them with a key of its own.
absl::StatusOr<std::string> PortableConfig(std::string_view config);

// Exit code 77 if the configured tree `source` has BTF on, and pahole is older
// than that tree's documentation asks for. Kconfig itself takes older ones.
absl::Status CheckPahole(const Path& source);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_KERNEL_DEB_H_
