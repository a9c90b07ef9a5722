// SPDX-License-Identifier: GPL-2.0-or-later
// A child that outlives us however we die, to clean up after us.
#ifndef PVSLICE_CONTROL_GUARDIAN_H_
#define PVSLICE_CONTROL_GUARDIAN_H_

#include <sys/types.h>

#include <functional>
#include <utility>

#include "absl/status/statusor.h"

namespace pvslice::host {

// Going out of scope dismisses the child, which then does nothing.
class Guardian {
 public:
  // The child runs `clean_up` once this process has died. It has a copy of our
  // memory as of now, and of our descriptors only `keep_fd` and standard error.
  static absl::StatusOr<Guardian> Start(int keep_fd,
                                        const std::function<void()>& clean_up);
  Guardian(Guardian&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  ~Guardian();

 private:
  explicit Guardian(pid_t pid) : pid_(pid) {}

  pid_t pid_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_GUARDIAN_H_
