// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/real_mode_vm.h"

#include "support/testing.h"

namespace pvslice {

RealModeVm::RealModeVm() {
  const kvm_userspace_memory_region slot = {
      .memory_size = memory_.size(),
      .userspace_addr = reinterpret_cast<uintptr_t>(memory_.data())};
  EXPECT_EQ(ioctl(fd(), KVM_SET_USER_MEMORY_REGION, &slot), 0);
}

Fd RealModeVm::AddVcpu(int id, const kvm_regs& registers) const {
  Fd vcpu(ioctl(fd(), KVM_CREATE_VCPU, id));
  kvm_sregs segments = {};
  EXPECT_EQ(ioctl(vcpu.get(), KVM_GET_SREGS, &segments), 0);
  segments.cs.base = segments.cs.selector = 0;
  EXPECT_EQ(ioctl(vcpu.get(), KVM_SET_SREGS, &segments), 0);
  EXPECT_EQ(ioctl(vcpu.get(), KVM_SET_REGS, &registers), 0);
  return vcpu;
}

}  // namespace pvslice
