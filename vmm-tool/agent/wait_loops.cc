// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/wait_loops.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace pvslice {

std::vector<WaitLoop> FindWaitLoops(const std::string& kallsyms) {
  std::vector<WaitLoop> loops;
  bool open = false;
  for (absl::string_view line : absl::StrSplit(kallsyms, '\n')) {
    bool waits = false;
    for (const char* part : {"_lock_slowpath", "_spin_on_owner", " osq_lock",
                             " kvm_wait", "pv_slice_wait_for"}) {
      waits |= absl::StrContains(line, part);
    }
    const bool for_ipi = absl::StrContains(line, "smp_call_function_");
    uint64_t address = 0;
    if ((!open && !waits && !for_ipi) ||
        !absl::SimpleHexAtoi(line.substr(0, line.find(' ')), &address))
      continue;
    // A function ends where the next symbol starts.
    if (open && address > loops.back().start) {
      loops.back().end = address;
      open = false;
    }
    if (!open && (waits || for_ipi)) {
      loops.push_back({address, address, for_ipi});
      open = true;
    }
  }
  return loops;
}

}  // namespace pvslice
