// SPDX-License-Identifier: GPL-2.0-or-later
// Threads of one process map, touch and unmap memory; every unmap shoots down
// the other CPUs' TLBs.
#include <sys/mman.h>

#include "harness/crew.h"

namespace pvslice::workloads::tlb {

std::unique_ptr<Driver> MakeGuest() {
  return CrewDriver([](Worker& worker) {
    return worker.Repeat("mapping and unmapping", [] {
      constexpr size_t kPage = 4096;
      constexpr size_t kSize = 4 * kPage;
      void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (memory == MAP_FAILED) return false;
      for (size_t at = 0; at < kSize; at += kPage)
        static_cast<volatile char*>(memory)[at] = 1;
      return munmap(memory, kSize) == 0;
    });
  });
}

}  // namespace pvslice::workloads::tlb
