// SPDX-License-Identifier: GPL-2.0-or-later
// The lab's emulated SVM, as the real KVM sees it.
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TEST(Emulation, MmioRightAfterAnInterruptIsAnOrdinaryExit) {
  MOVE_TO_LAB("--cpus", "1");
  // In real mode. Vector 0x20 is an IRET, and 0x8000 is outside the memory.
  alignas(4096) static std::array<uint8_t, 4096> memory;
  const std::array<uint8_t, 8> code = {0xcd, 0x20,        // int 0x20
                                       0xa2, 0x00, 0x80,  // mov [0x8000], al
                                       0xeb, 0xf9,        // jmp back
                                       0xcf};             // iret
  std::ranges::copy(code, &memory[0x400]);
  memory[0x20 * 4] = 0x07;
  memory[0x20 * 4 + 1] = 0x04;

  ASSERT_OK_AND_ASSIGN(const Fd kvm, Open("/dev/kvm", O_RDWR));
  const Fd vm(ioctl(kvm.get(), KVM_CREATE_VM, 0));
  const kvm_userspace_memory_region slot = {
      .memory_size = memory.size(),
      .userspace_addr = reinterpret_cast<uintptr_t>(memory.data())};
  ASSERT_EQ(ioctl(vm.get(), KVM_SET_USER_MEMORY_REGION, &slot), 0);
  const Fd vcpu(ioctl(vm.get(), KVM_CREATE_VCPU, 0));
  kvm_sregs segments = {};
  ASSERT_EQ(ioctl(vcpu.get(), KVM_GET_SREGS, &segments), 0);
  segments.cs.base = segments.cs.selector = 0;
  ASSERT_EQ(ioctl(vcpu.get(), KVM_SET_SREGS, &segments), 0);
  const kvm_regs registers = {.rsp = 0x800, .rip = 0x400, .rflags = 2};
  ASSERT_EQ(ioctl(vcpu.get(), KVM_SET_REGS, &registers), 0);
  void* shared =
      mmap(nullptr, sizeof(kvm_run), PROT_READ, MAP_SHARED, vcpu.get(), 0);
  ASSERT_NE(shared, MAP_FAILED);

  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(ioctl(vcpu.get(), KVM_RUN, 0), 0);
    ASSERT_EQ(static_cast<kvm_run*>(shared)->exit_reason, KVM_EXIT_MMIO);
  }
}

}  // namespace
}  // namespace pvslice
