// SPDX-License-Identifier: GPL-2.0-or-later
// Starts a VM as a transient libvirt domain.
#ifndef PVSLICE_VM_MACHINE_LIBVIRT_H_
#define PVSLICE_VM_MACHINE_LIBVIRT_H_

#include "libvirt/domain_flag.h"
#include "vm/machine.h"

namespace pvslice {

// `form` is how the domain asks for slice extension, if its guest has it.
Launcher LibvirtLauncher(DomainFlag form);

}  // namespace pvslice

#endif  // PVSLICE_VM_MACHINE_LIBVIRT_H_
