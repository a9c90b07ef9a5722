// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the kernel threads that work for a VM from outside its process.
#ifndef PVSLICE_WAITS_VM_KTHREADS_H_
#define PVSLICE_WAITS_VM_KTHREADS_H_

#include <map>
#include <unordered_map>
#include <vector>

#include "host/system_files.h"

namespace pvslice::host {

// Reads the name of each process only once.
class VmKthreads {
 public:
  explicit VmKthreads(const SystemFiles& files) : files_(files) {}

  // Their PIDs, by that of the process which they serve.
  std::map<int, std::vector<int>> Scan();

 private:
  const SystemFiles& files_;
  std::unordered_map<int, int> served_;  // Most processes serve themselves.
};

}  // namespace pvslice::host

#endif  // PVSLICE_WAITS_VM_KTHREADS_H_
