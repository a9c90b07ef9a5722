// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that docs/performance.md is made from.
#ifndef PVSLICE_EXPERIMENT_SUITE_H_
#define PVSLICE_EXPERIMENT_SUITE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice {

struct SuitePart {
  std::string name;                    // Also its results folder.
  std::vector<std::string> arguments;  // For `pvslice run`.
  bool lab_only = false;               // It varies the lab itself.
};

// The parts that `only` names, in the suite's order. With no names, all that
// can run where `lab` says.
absl::StatusOr<std::vector<SuitePart>> SuiteParts(
    bool lab, const std::vector<std::string>& only);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_SUITE_H_
