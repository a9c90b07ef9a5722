// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/jobs.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/numbers.h"
#include "base/affinity.h"
#include "base/environment.h"

namespace pvslice {

int ParallelJobs() {
  if (const std::string wanted = Variable("PVSLICE_JOBS"); !wanted.empty()) {
    if (int jobs = 0; absl::SimpleAtoi(wanted, &jobs) && jobs > 0) return jobs;
    std::cerr << "ignoring PVSLICE_JOBS, which is not a positive number\n";
  }
  return std::max(1, static_cast<int>(AllowedCpus().size()));
}

}  // namespace pvslice
