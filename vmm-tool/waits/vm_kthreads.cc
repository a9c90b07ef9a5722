// SPDX-License-Identifier: GPL-2.0-or-later
#include "waits/vm_kthreads.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "host/work.h"

namespace pvslice::host {

std::map<int, std::vector<int>> VmKthreads::Scan() {
  const std::unordered_map<int, int> earlier = std::exchange(served_, {});
  std::map<int, std::vector<int>> kthreads;
  for (const int pid : files_.ListIds("proc")) {
    const auto known = earlier.find(pid);
    const int served = served_[pid] =
        known != earlier.end()
            ? known->second
            : ProcessServedBy(files_.Line(absl::StrCat("proc/", pid, "/comm")),
                              pid);
    if (served != pid) kthreads[served].push_back(pid);
  }
  return kthreads;
}

}  // namespace pvslice::host
