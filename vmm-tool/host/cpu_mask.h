// SPDX-License-Identifier: GPL-2.0-or-later
// Sets of host CPUs, in the kernel's list notation: "0-3,8".
#ifndef PVSLICE_HOST_CPU_MASK_H_
#define PVSLICE_HOST_CPU_MASK_H_

#include <bitset>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace pvslice::host {

// The largest NR_CPUS that x86 allows.
using CpuMask = std::bitset<8192>;
using CpuList = std::vector<int>;  // Rising.

// Empty if the list is malformed.
CpuMask ParseCpuMask(absl::string_view list);
std::string FormatCpuMask(const CpuMask& cpus);
CpuList ListCpus(const CpuMask& cpus);

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_CPU_MASK_H_
