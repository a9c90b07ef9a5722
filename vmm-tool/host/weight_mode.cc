// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/weight_mode.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace pvslice::host {

WeightMode ReadWeightMode(const SystemFiles& files) {
  const std::string modes = files.Line("sys/kernel/debug/sched/cgroup_mode");
  for (const auto& [chosen, mode] :
       {std::pair("(smp)", WeightMode::kSmp),
        std::pair("(up)", WeightMode::kUp),
        std::pair("(concur)", WeightMode::kConcur),
        std::pair("(max)", WeightMode::kMax),
        std::pair("(tasks)", WeightMode::kTasks)}) {
    if (absl::StrContains(modes, chosen)) return mode;
  }
  // Without debugfs, take the kernel's default.
  const std::pair<std::string, std::string> release = absl::StrSplit(
      files.Line("proc/sys/kernel/osrelease"), absl::ByAnyChar(".-+"));
  const std::pair<uint64_t, uint64_t> version(
      ParseNumber(release.first).value_or(0),
      ParseNumber(release.second).value_or(0));
  return version >= std::pair<uint64_t, uint64_t>(7, 3) ? WeightMode::kConcur
                                                        : WeightMode::kSmp;
}

}  // namespace pvslice::host
