// SPDX-License-Identifier: GPL-2.0-or-later
// Our environment's variables, and what the lab tells its command through them.
#ifndef PVSLICE_BASE_ENVIRONMENT_H_
#define PVSLICE_BASE_ENVIRONMENT_H_

#include <string>

namespace pvslice {

// Empty if it is not set.
std::string Variable(const char* name);

inline constexpr const char* kLabAcceleratorVariable = "PVSLICE_LAB";
inline constexpr const char* kLabMachineVariable = "PVSLICE_LAB_MACHINE";
inline constexpr const char* kLabSlowdownVariable = "PVSLICE_LAB_SLOWDOWN";

// Whether we run on the lab's emulated host.
bool InLab();

// As results record it: the lab's mode, or "kvm" outside it.
std::string Accelerator();

std::string LabDescription();  // Empty outside it.
int LabSlowdown();             // 1 outside it.

}  // namespace pvslice

#endif  // PVSLICE_BASE_ENVIRONMENT_H_
