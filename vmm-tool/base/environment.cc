// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/environment.h"

#include <cstdlib>

#include "absl/strings/numbers.h"

namespace pvslice {

std::string Variable(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? value : "";
}

bool InLab() { return !Variable(kLabAcceleratorVariable).empty(); }

std::string Accelerator() {
  return InLab() ? Variable(kLabAcceleratorVariable) : "kvm";
}

std::string LabDescription() { return Variable(kLabMachineVariable); }

int LabSlowdown() {
  int slowdown = 1;
  return absl::SimpleAtoi(Variable(kLabSlowdownVariable), &slowdown) &&
                 slowdown > 0
             ? slowdown
             : 1;
}

}  // namespace pvslice
