// SPDX-License-Identifier: GPL-2.0-or-later
// One VM's traced waits for a CPU, and who had the CPU meanwhile.
#ifndef PVSLICE_WAITS_VM_WAITS_H_
#define PVSLICE_WAITS_VM_WAITS_H_

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <string>

#include "waits/histogram.h"
#include "waits/tally.h"

namespace pvslice::host {

struct Rival {
  RivalKind kind = kRivalUnknown;
  int pid = 0;
  std::string command;  // Empty for a VM.

  auto operator<=>(const Rival&) const = default;
};

// For how long each kept a thread waiting, in ns.
struct Rivals {
  std::array<uint64_t, kRivalKinds> by_kind = {};
  // The heaviest few from outside the VM. Each is a lower bound.
  std::map<Rival, uint64_t> named;
};

struct VmWaits {
  WaitHistogram histogram;  // Of all its threads.
  Rivals of_vcpus;
  Rivals of_other_threads;  // Its main, I/O and vhost threads.

  // Adds what a tally has counted between two readings of it. The names are
  // taken whole from `now`, so call ForgetNames() before each round.
  void Add(const WaitTally& before, const WaitTally& now);
  void ForgetNames();

  VmWaits Since(const VmWaits& earlier) const;
};

// By PID.
using WaitsByVm = std::map<int, VmWaits>;

}  // namespace pvslice::host

#endif  // PVSLICE_WAITS_VM_WAITS_H_
