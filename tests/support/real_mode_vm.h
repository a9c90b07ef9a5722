// SPDX-License-Identifier: GPL-2.0-or-later
// A KVM guest of a few instructions, with no VMM and no kernel.
#ifndef PVSLICE_SUPPORT_REAL_MODE_VM_H_
#define PVSLICE_SUPPORT_REAL_MODE_VM_H_

#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include <array>
#include <cstdint>

#include "base/file.h"

namespace pvslice {

// Its memory is one page at address zero, so an access to 0x8000 is an exit.
class RealModeVm {
 public:
  RealModeVm();

  int fd() const { return vm_.get(); }
  std::array<uint8_t, 4096>& memory() { return memory_; }

  // Its code segment begins at zero.
  Fd AddVcpu(int id, const kvm_regs& registers) const;

 private:
  alignas(4096) std::array<uint8_t, 4096> memory_ = {};
  Fd kvm_ = Open("/dev/kvm", O_RDWR).value();
  Fd vm_{ioctl(kvm_.get(), KVM_CREATE_VM, 0)};
};

}  // namespace pvslice

#endif  // PVSLICE_SUPPORT_REAL_MODE_VM_H_
