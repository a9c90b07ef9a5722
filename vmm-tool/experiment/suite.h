// SPDX-License-Identifier: GPL-2.0-or-later
// The runs of `pvslice suite`, which suite.toml lists.
#ifndef PVSLICE_EXPERIMENT_SUITE_H_
#define PVSLICE_EXPERIMENT_SUITE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"

namespace pvslice {

struct SuitePart {
  std::string name;                    // Also its results folder.
  std::vector<std::string> arguments;  // For `pvslice run`.
  bool lab_only = false;               // It varies the lab itself.
  bool headline = false;               // `suite --headline` runs it.
};

// `origin` names the text in errors.
absl::StatusOr<std::vector<SuitePart>> ParseSuite(std::string_view text,
                                                  const Path& origin);

// The shipped parts that `only` names, in order. With no names, all that
// can run where `lab` says.
absl::StatusOr<std::vector<SuitePart>> SuiteParts(
    bool lab, const std::vector<std::string>& only);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_SUITE_H_
