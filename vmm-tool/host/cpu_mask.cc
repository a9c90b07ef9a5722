// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/cpu_mask.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "host/system_files.h"

namespace pvslice::host {

CpuMask ParseCpuMask(absl::string_view list) {
  CpuMask cpus;
  for (const absl::string_view range : absl::StrSplit(list, ',')) {
    const size_t dash = range.find('-');
    const auto first = ParseNumber(range.substr(0, dash));
    const auto last = dash == absl::string_view::npos
                          ? first
                          : ParseNumber(range.substr(dash + 1));
    if (!first || !last || *last >= cpus.size()) return {};
    for (uint64_t cpu = *first; cpu <= *last; ++cpu) cpus.set(cpu);
  }
  return cpus;
}

std::string FormatCpuMask(const CpuMask& cpus) {
  const CpuList all = ListCpus(cpus);
  std::string list;
  for (size_t i = 0; i < all.size(); ++i) {
    const int first = all[i];
    while (i + 1 < all.size() && all[i + 1] == all[i] + 1) ++i;
    absl::StrAppend(&list, list.empty() ? "" : ",", first);
    if (all[i] > first) absl::StrAppend(&list, "-", all[i]);
  }
  return list;
}

CpuList ListCpus(const CpuMask& cpus) {
  CpuList list;
  for (size_t cpu = cpus._Find_first(); cpu < cpus.size();
       cpu = cpus._Find_next(cpu)) {
    list.push_back(static_cast<int>(cpu));
  }
  return list;
}

}  // namespace pvslice::host
