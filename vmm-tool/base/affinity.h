// SPDX-License-Identifier: GPL-2.0-or-later
// Which CPUs a thread may run on.
#ifndef PVSLICE_BASE_AFFINITY_H_
#define PVSLICE_BASE_AFFINITY_H_

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace pvslice {

// Thread 0 is the caller. False, with errno set, on failure.
bool SetAffinity(pid_t thread, const std::vector<int>& cpus);

// The CPUs that the calling thread may run on, or the first `most` of them.
std::vector<int> AllowedCpus(size_t most = SIZE_MAX);

}  // namespace pvslice

#endif  // PVSLICE_BASE_AFFINITY_H_
