// SPDX-License-Identifier: GPL-2.0-or-later
// Which mechanisms a VM gets: its own policy or the host's default, less those
// that the host's switches turn off.
#ifndef PVSLICE_HOST_POLICY_H_
#define PVSLICE_HOST_POLICY_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "host/system_files.h"

namespace pvslice::host {

// The kernel's bit mask.
using Mechanisms = uint32_t;
inline constexpr Mechanisms kSlice = 0x01;
inline constexpr Mechanisms kRankedYield = 0x02;
inline constexpr Mechanisms kWakeBoost = 0x04;
inline constexpr Mechanisms kCoStart = 0x08;
inline constexpr Mechanisms kSpread = 0x10;
inline constexpr Mechanisms kAllMechanisms = 0x1f;
// These do nothing for a VM that lacks ranked yield.
inline constexpr Mechanisms kNeedRankedYield = kCoStart | kSpread;

struct Mechanism {
  Mechanisms bit;
  const char* name;
  const char* host_switch;  // A parameter of the kvm module.
};

inline constexpr std::array<Mechanism, 5> kMechanisms = {{
    {kSlice, "slice", "slice_ns"},
    {kRankedYield, "ranked_yield", "ranked_yield"},
    {kWakeBoost, "wake_boost", "wake_boost"},
    {kCoStart, "co_start", "co_start"},
    {kSpread, "spread", "spread"},
}};

std::vector<std::string> MechanismNames(Mechanisms mask);

// Those that the host's switches leave on; none on a stock kernel.
Mechanisms SwitchedOn(const SystemFiles& files);

// What a VM with the policy `wanted` gets.
Mechanisms Effective(Mechanisms wanted, Mechanisms switched_on);

// Exit code 77, with the reason, if this kernel has no policies.
absl::StatusOr<Mechanisms> ReadDefaultPolicy(const SystemFiles& files);

struct VmPolicy {
  std::optional<Mechanisms> own;  // Absent while it follows the default.
  Mechanisms effective = 0;
};

// Absent if the kernel has no policies, or the process has ended.
std::optional<VmPolicy> ReadVmPolicy(const SystemFiles& files, int pid);

// Each `root` is "/", or a made-up tree. Exit code 77 without the right.
absl::Status WriteDefaultPolicy(const Path& root, Mechanisms mask);
absl::Status WriteVmPolicy(const Path& root, int pid,
                           std::optional<Mechanisms> own);

// Leaves it to the host's switches alone what this VM gets, whatever the
// default. That is so already on a kernel without policies.
absl::Status AllowEveryMechanism(int pid, const Path& root = "/");

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_POLICY_H_
