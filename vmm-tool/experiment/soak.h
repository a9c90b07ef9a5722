// SPDX-License-Identifier: GPL-2.0-or-later
// Tortures the patched host with guests that torture their locks.
#ifndef PVSLICE_EXPERIMENT_SOAK_H_
#define PVSLICE_EXPERIMENT_SOAK_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "build/workspace.h"

namespace pvslice {

inline constexpr int kSoakCpus = 2;
inline constexpr int kSoakMemoryMib = 3072;

struct SoakFiles {
  Path qemu;
  Path kernel;
  Path initrd;
};

// The workspace's flavour must be a debug one.
absl::StatusOr<SoakFiles> BuildSoakFiles(const Workspace& workspace);

// Runs guests at four times the host's CPUs for `time`, flipping the host's
// switches at random. Returns what they did, for people to read; any warning
// from a kernel is an error.
absl::StatusOr<std::string> Soak(const SoakFiles& files, absl::Duration time,
                                 uint64_t seed, const Path& logs);

// The first line of a kernel's log that reports trouble; empty if none does.
std::string FirstComplaint(std::string_view log);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_SOAK_H_
