// SPDX-License-Identifier: GPL-2.0-or-later
// The combinations of host and guest that an experiment compares.
#ifndef PVSLICE_EXPERIMENT_VARIANT_H_
#define PVSLICE_EXPERIMENT_VARIANT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "control/mechanisms.h"
#include "control/parameters.h"

namespace pvslice {

using host::kBaseSlice;
using host::kHaltPoll;
using host::kPvSchedYield;
using host::kThreadSlice;
using host::Parameters;

inline constexpr const char* kOwnBoot = "own_boot";

struct Variant {
  std::string name;
  bool pause_exits = true;
  bool pv_guest = false;
  host::Mechanisms mechanisms = 0;  // Those that the host has switched on.
  bool bpf = false;    // Our sched_ext scheduler provides them, not the kernel.
  bool wake_q = true;  // The guest's pv_slice.wake_q
  // What user-locks contends on: "plain", "asking" or "adaptive".
  std::string user_lock = "plain";
  // Further switches of the host, which take precedence.
  Parameters parameters;
  std::optional<int> thread_slice_ns;  // For the vCPU and vhost threads.
  std::optional<bool> pv_sched_yield;
  bool own_boot = false;  // It shares its guest with no other variant.
  bool tuned = false;  // Each case adds the parameters that a search chooses.

  host::Mechanisms kernel_mechanisms() const { return bpf ? 0 : mechanisms; }
  bool needs_patched_host() const {
    return pv_guest || kernel_mechanisms() != 0;
  }
  // With those of `more` that it does not set itself.
  absl::StatusOr<Variant> With(const Parameters& more) const;
};

std::vector<std::string> VariantNames();

// Bad input unless this host or one of the lab's kernels has such a parameter.
absl::Status CheckSwitchName(const std::string& name, const Path& root = "/");

// "stock#2" is `stock` again, as an A/A control. "full@slice_ns=20000" is
// `full` with that parameter.
absl::StatusOr<Variant> FindVariant(const std::string& name);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_VARIANT_H_
