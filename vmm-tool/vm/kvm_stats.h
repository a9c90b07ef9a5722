// SPDX-License-Identifier: GPL-2.0-or-later
// KVM's binary statistics of a QEMU that we started, read without disturbing
// it.
#ifndef PVSLICE_VM_KVM_STATS_H_
#define PVSLICE_VM_KVM_STATS_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/counters.h"
#include "base/file.h"

namespace pvslice {

class KvmStats {
 public:
  // Borrows QEMU's own descriptors.
  static absl::StatusOr<KvmStats> Attach(pid_t qemu);

  // Every cumulative vCPU counter, summed over the vCPUs.
  absl::StatusOr<Counters> Read() const;

 private:
  absl::Status ReadLayout(int fd);

  std::vector<Fd> vcpus_;
  // The same for every vCPU.
  off_t data_offset_ = 0;
  size_t data_words_ = 0;
  std::map<std::string, size_t> word_of_;
};

}  // namespace pvslice

#endif  // PVSLICE_VM_KVM_STATS_H_
