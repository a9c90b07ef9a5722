// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/thread_slice.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/status.h"

namespace pvslice::host {
namespace {

// The first version of struct sched_attr; its header clashes with <sched.h>.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = 0;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t runtime = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;

  bool ReadFrom(pid_t thread) {
    return syscall(SYS_sched_getattr, thread, this, size, 0) == 0;
  }
};

}  // namespace

// Older kernels take the value without a word, but report none.
bool HostHasThreadSlices() { return ThreadSlice(0).value_or(0) != 0; }

std::optional<uint64_t> ThreadSlice(pid_t thread) {
  SchedulingAttributes attributes;
  if (!attributes.ReadFrom(thread)) return std::nullopt;
  return attributes.runtime;
}

absl::Status SetThreadSlices(const std::vector<pid_t>& threads, uint64_t ns) {
  for (const pid_t thread : threads) {
    SchedulingAttributes attributes;
    const bool read = attributes.ReadFrom(thread);
    attributes.runtime = ns;
    if (!read || syscall(SYS_sched_setattr, thread, &attributes, 0) != 0)
      return ErrnoFailed(
          absl::StrCat("cannot set the slice of thread ", thread));
  }
  return absl::OkStatus();
}

std::vector<pid_t> VhostThreads(pid_t qemu) {
  std::vector<pid_t> threads;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", qemu, "/task"), ignored)) {
    if (ReadFile(task.path() / "comm").value_or("").starts_with("vhost-"))
      threads.push_back(std::stoi(task.path().filename()));
  }
  return threads;
}

}  // namespace pvslice::host
