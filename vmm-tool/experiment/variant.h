// SPDX-License-Identifier: GPL-2.0-or-later
// The combinations of host and guest that an experiment compares.
#ifndef PVSLICE_EXPERIMENT_VARIANT_H_
#define PVSLICE_EXPERIMENT_VARIANT_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice {

struct Variant {
  std::string name;
  bool pause_exits = true;
  bool pv_guest = false;
  bool extension = false;     // kvm.slice_ns
  bool ranked_yield = false;  // kvm.ranked_yield
  bool wake_q = true;         // The guest's pv_slice.wake_q
  // What user-locks contends on: "plain", "asking" or "adaptive".
  std::string user_lock = "plain";
  // Further parameters of the kvm module, which take precedence.
  std::map<std::string, std::string> parameters;

  bool needs_patched_host() const {
    return pv_guest || extension || ranked_yield;
  }
};

std::vector<std::string> VariantNames();

// "stock#2" is `stock` again, as an A/A control. "full@slice_ns=20000" is
// `full` with that parameter of the kvm module.
absl::StatusOr<Variant> FindVariant(const std::string& name);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_VARIANT_H_
