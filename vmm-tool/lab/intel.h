// SPDX-License-Identifier: GPL-2.0-or-later
// The lab's Intel host. QEMU's emulator has no VMX, so Bochs plays this one.
#ifndef PVSLICE_LAB_INTEL_H_
#define PVSLICE_LAB_INTEL_H_

#include <string>
#include <vector>

#include "base/file.h"
#include "vm/spec.h"

namespace pvslice {

// Bochs has a fixed number of timers and of PCI devices, and its own limit to
// memory.
inline constexpr int kMostIntelCpus = 8;
inline constexpr int kMostIntelMemoryMib = 2048;
inline constexpr size_t kMostIntelShares = 10;

// A folder of this machine that the lab's host can mount over 9p.
struct LabExport {
  std::string tag;
  Path folder;
  bool writable = false;
};

// Starts the Bochs of BuildBochs() in place of QEMU. It runs at once, and
// cannot be paused. With `smt`, the CPUs are pairs of threads.
Launcher IntelLauncher(const Path& bochs, const std::vector<LabExport>& exports,
                       bool smt);

}  // namespace pvslice

#endif  // PVSLICE_LAB_INTEL_H_
