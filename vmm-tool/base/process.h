// SPDX-License-Identifier: GPL-2.0-or-later
// Child programs, started from an argument vector and gone with their owner.
#ifndef PVSLICE_BASE_PROCESS_H_
#define PVSLICE_BASE_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/file.h"

namespace pvslice {

struct ProcessSpec {
  std::vector<std::string> argv;  // argv[0] is looked up in the child's PATH.
  Path directory;
  std::map<std::string, std::string> environment;  // Added to ours.
  int input = -1;                                  // -1: /dev/null.
  int output = -1;                                 // -1: ours.
  int error = -1;                                  // -1: ours.
  std::vector<int> keep_fds;  // Inherited under the same numbers.
  // Runs in the child just before exec; false, with errno set, aborts it.
  std::function<bool()> prepare;
  // Stay in our process group, as a program that reads the terminal must.
  bool foreground = false;
};

// The child leads a process group, which is killed when this goes out of scope.
// The child itself is killed even if the thread that started it dies.
class Process {
 public:
  static absl::StatusOr<Process> Start(const ProcessSpec& spec);
  Process(Process&& other) noexcept;
  ~Process() { Stop(); }

  pid_t pid() const { return pid_; }
  // Readable once the child has ended.
  int exit_fd() const { return exit_fd_.get(); }

  // The exit status, or 128 plus the number of the fatal signal.
  absl::StatusOr<int> Wait(absl::Duration timeout = absl::InfiniteDuration());

  // SIGTERM, then SIGKILL after `grace`. Returns once the child is reaped.
  void Stop(absl::Duration grace = absl::Seconds(2));

 private:
  Process(pid_t pid, bool leads_group, std::string name);
  void Reap();

  pid_t pid_;
  bool leads_group_;
  std::string name_;
  Fd exit_fd_;
  std::optional<int> exit_status_;
};

struct ProcessResult {
  int exit_status = 0;
  std::string output;
  std::string error;

  // Unless the program `name` succeeded, an error that quotes it.
  absl::Status Check(const std::string& name) const;
};

// Runs to the end and captures both streams.
absl::StatusOr<ProcessResult> Capture(
    ProcessSpec spec, absl::Duration timeout = absl::InfiniteDuration());

// Standard output, or an error that quotes the program if it fails.
absl::StatusOr<std::string> OutputOf(
    ProcessSpec spec, absl::Duration timeout = absl::InfiniteDuration());

// The running program's own file.
Path OwnExecutable();

}  // namespace pvslice

#endif  // PVSLICE_BASE_PROCESS_H_
