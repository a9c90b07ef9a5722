// SPDX-License-Identifier: GPL-2.0-or-later
// What pvslice can do for a VM, whichever back end does it.
#ifndef PVSLICE_CONTROL_MECHANISMS_H_
#define PVSLICE_CONTROL_MECHANISMS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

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

// What a VM with the policy `wanted` gets.
Mechanisms Effective(Mechanisms wanted, Mechanisms switched_on);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_MECHANISMS_H_
