// SPDX-License-Identifier: GPL-2.0-or-later
// Reads and sets slice extension in a libvirt domain's XML.
#ifndef PVSLICE_LIBVIRT_DOMAIN_FLAG_H_
#define PVSLICE_LIBVIRT_DOMAIN_FLAG_H_

#include <string>

#include "absl/status/statusor.h"

namespace pvslice {

inline constexpr const char* kQemuNamespace =
    "http://libvirt.org/schemas/domain/qemu/1.0";

enum class DomainFlag {
  kOff,
  kElement,      // <pvslice state='on'/>, which needs the patched libvirt.
  kCommandLine,  // <qemu:commandline>, which any libvirt takes.
};

// `origin` names the XML in errors.
absl::StatusOr<DomainFlag> ReadDomainFlag(const std::string& xml,
                                          const std::string& origin);

// The same bytes but for the flag, which is left in one form only.
absl::StatusOr<std::string> SetDomainFlag(const std::string& xml,
                                          const std::string& origin,
                                          DomainFlag flag);

}  // namespace pvslice

#endif  // PVSLICE_LIBVIRT_DOMAIN_FLAG_H_
