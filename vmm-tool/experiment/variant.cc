// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/variant.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/parse.h"
#include "base/status.h"
#include "control/bpf_scheduler.h"
#include "control/switches.h"

namespace pvslice {
namespace {

std::vector<Variant> AllVariants() {
  return {{.name = "no-ple", .pause_exits = false},
          {.name = "stock"},
          {.name = "tuned", .tuned = true},
          {.name = "observe", .pv_guest = true},
          {.name = "yield", .mechanisms = host::kRankedYield | host::kSpread},
          {.name = "slice",
           .pv_guest = true,
           .mechanisms = host::kSlice,
           .user_lock = "asking"},
          {.name = "bpf", .mechanisms = host::kBpfMechanisms, .bpf = true},
          {.name = "host", .mechanisms = host::kAllMechanisms & ~host::kSlice},
          {.name = "full",
           .pv_guest = true,
           .mechanisms = host::kAllMechanisms,
           .user_lock = "asking"},
          {.name = "rseq", .pv_guest = true, .user_lock = "asking"},
          {.name = "adaptive", .pv_guest = true, .user_lock = "adaptive"},
          {.name = "no-wake-q",
           .pv_guest = true,
           .mechanisms = host::kAllMechanisms,
           .wake_q = false,
           .user_lock = "asking"}};
}

}  // namespace

absl::StatusOr<Variant> Variant::With(const Parameters& more) const {
  Variant other = *this;
  for (const auto& [key, value] : more) {
    if (key == kThreadSlice) {
      const absl::StatusOr<int> ns = host::ParseThreadSlice(value);
      RETURN_IF_ERROR(WithContext(ns.status(), key));
      other.thread_slice_ns = thread_slice_ns.value_or(*ns);
    } else if (key == kPvSchedYield) {
      const absl::StatusOr<bool> on = ParseSwitch(value);
      RETURN_IF_ERROR(WithContext(on.status(), key));
      other.pv_sched_yield = pv_sched_yield.value_or(*on);
    } else if (key == kOwnBoot) {
      const absl::StatusOr<bool> on = ParseSwitch(value);
      RETURN_IF_ERROR(WithContext(on.status(), key));
      other.own_boot = *on;
    } else {
      other.parameters.emplace(key, value);
    }
  }
  return other;
}

std::vector<std::string> VariantNames() {
  std::vector<std::string> names;
  for (const Variant& variant : AllVariants()) names.push_back(variant.name);
  return names;
}

absl::Status CheckSwitchName(const std::string& name, const Path& root) {
  if (Exists(host::SwitchFile(name, root))) return absl::OkStatus();
  return Choose("parameter", name,
                {kBaseSlice, kThreadSlice, kPvSchedYield, kOwnBoot,
                 // Ours.
                 "borrow_ns", "co_start", "default_policy", "ranked_yield",
                 "slice_ns", "spread", "wake_boost",
                 // Those of upstream's that can be changed at run time.
                 "eager_page_split", "flush_on_reuse", "force_emulation_prefix",
                 "halt_poll_ns", "halt_poll_ns_grow", "halt_poll_ns_grow_start",
                 "halt_poll_ns_shrink", "ignore_msrs", "min_timer_period_us",
                 "nx_huge_pages", "nx_huge_pages_recovery_period_ms",
                 "nx_huge_pages_recovery_ratio", "pi_inject_timer",
                 "report_ignored_msrs", "tsc_tolerance_ppm"})
      .status();
}

absl::StatusOr<Variant> FindVariant(const std::string& name) {
  const std::vector<Variant> variants = AllVariants();
  const std::vector<std::string> names = VariantNames();
  const bool control = name.ends_with("#2");
  const std::vector<std::string> parts =
      absl::StrSplit(name.substr(0, name.size() - (control ? 2 : 0)), '@');
  ASSIGN_OR_RETURN(const std::string chosen,
                   Choose("variant", parts[0], names));
  Variant variant =
      variants[std::find(names.begin(), names.end(), chosen) - names.begin()];
  Parameters parameters;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::vector<std::string> sides = absl::StrSplit(parts[i], '=');
    const auto is_word = [](const std::string& text) {
      return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
        return absl::ascii_isalnum(c) || c == '_';
      });
    };
    if (sides.size() != 2 || !is_word(sides[0]) || !is_word(sides[1])) {
      return BadInput("in the variant \"", name,
                      "\", write each parameter as @NAME=VALUE");
    }
    parameters[absl::AsciiStrToLower(sides[0])] = sides[1];
    variant.name += "@" + parts[i];
  }
  if (control) variant.name += "#2";
  return variant.With(parameters);
}

}  // namespace pvslice
