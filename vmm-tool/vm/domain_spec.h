// SPDX-License-Identifier: GPL-2.0-or-later
// The libvirt domain that follows from a VmSpec.
#ifndef PVSLICE_VM_DOMAIN_SPEC_H_
#define PVSLICE_VM_DOMAIN_SPEC_H_

#include <string>

#include "absl/status/statusor.h"
#include "libvirt/domain_flag.h"
#include "vm/spec.h"

namespace pvslice {

inline constexpr const char* kSystemLibvirt = "qemu:///system";

struct DomainSurroundings {
  std::string name;
  Path agent_socket;           // That QEMU is to connect to.
  Path terminal;               // For the console, if not empty.
  std::string security_model;  // That libvirt would confine it with.
  // How libvirt is asked for slice extension, if the guest has it.
  DomainFlag form = DomainFlag::kElement;
};

absl::StatusOr<std::string> DomainXml(const VmSpec& spec,
                                      const DomainSurroundings& around);

}  // namespace pvslice

#endif  // PVSLICE_VM_DOMAIN_SPEC_H_
