// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/guardian.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "absl/strings/numbers.h"
#include "base/file.h"
#include "base/status.h"

namespace pvslice::host {
namespace {

void CloseAllBut(const std::set<int>& kept) {
  std::set<int> open;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    if (int fd = 0; absl::SimpleAtoi(entry.path().filename().string(), &fd))
      open.insert(fd);
  }
  for (int fd : open) {
    if (!kept.contains(fd)) close(fd);
  }
}

// Puts the child out of reach of what is aimed at its parent: a signal to the
// terminal, to the process group, or to every process that is named pvslice.
void StandApart() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  prctl(PR_SET_NAME, "pvs-guardian");
}

}  // namespace

absl::StatusOr<Guardian> Guardian::Start(
    int keep_fd, const std::function<void()>& clean_up) {
  const Fd ward(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
  if (!ward.valid()) return ErrnoFailed("pidfd_open");
  ASSIGN_OR_RETURN(auto ready, SocketPair());
  const pid_t pid = fork();
  if (pid < 0) return ErrnoFailed("cannot start a guardian");
  if (pid == 0) {
    StandApart();
    CloseAllBut({STDERR_FILENO, keep_fd, ward.get(), ready.second.get()});
    ready.second.Close();
    pollfd death = {.fd = ward.get(), .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&death, 1, -1)) > 0) clean_up();
    _exit(0);
  }
  Guardian guardian(pid);
  ready.second.Close();
  // The child closes its end once it is on watch.
  char nothing = 0;
  if (TEMP_FAILURE_RETRY(read(ready.first.get(), &nothing, 1)) != 0)
    return ErrnoFailed("cannot start a guardian");
  return guardian;
}

Guardian::~Guardian() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

}  // namespace pvslice::host
