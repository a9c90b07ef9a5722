// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "base/interrupt.h"
#include "base/status.h"

namespace pvslice {
namespace {

bool Redirect(int from, int to) { return from < 0 || dup2(from, to) == to; }

// Runs in the child. Returns only on failure, with errno set.
void Exec(const ProcessSpec& spec, pid_t parent, int null_fd) {
  if (!spec.foreground) setpgid(0, 0);
  if (!Redirect(spec.input < 0 ? null_fd : spec.input, STDIN_FILENO) ||
      !Redirect(spec.output, STDOUT_FILENO) ||
      !Redirect(spec.error, STDERR_FILENO)) {
    return;
  }
  for (int fd : spec.keep_fds) fcntl(fd, F_SETFD, 0);
  if (spec.prepare && !spec.prepare()) return;
  // After prepare(), because a change of user clears the request.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) return;
  if (!spec.directory.empty() && chdir(spec.directory.c_str()) != 0) return;
  for (const auto& [name, value] : spec.environment)
    setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> argv;
  argv.reserve(spec.argv.size() + 1);
  for (const std::string& word : spec.argv)
    argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
}

absl::StatusOr<std::string> ReadBack(const Fd& fd) {
  return ReadFile(absl::StrCat("/proc/self/fd/", fd.get()), size_t{1} << 30);
}

}  // namespace

Process::Process(pid_t pid, bool leads_group, std::string name)
    : pid_(pid),
      leads_group_(leads_group),
      name_(std::move(name)),
      exit_fd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      leads_group_(other.leads_group_),
      name_(std::move(other.name_)),
      exit_fd_(std::move(other.exit_fd_)),
      exit_status_(other.exit_status_) {}

absl::StatusOr<Process> Process::Start(const ProcessSpec& spec) {
  if (spec.argv.empty()) return BadInput("the command is empty");
  ASSIGN_OR_RETURN(const Fd null_fd, Open("/dev/null", O_RDONLY));
  ASSIGN_OR_RETURN(auto report, SocketPair());
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return ErrnoFailed("cannot start " + spec.argv[0]);
  if (pid == 0) {
    Exec(spec, parent, null_fd.get());
    const int cause = errno;
    send(report.second.get(), &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(127);
  }
  Process process(pid, !spec.foreground, spec.argv[0]);
  if (!process.exit_fd_.valid()) return ErrnoFailed("pidfd_open");
  report.second.Close();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(read(report.first.get(), &cause, sizeof cause)) > 0) {
    errno = cause;
    return ErrnoFailed("cannot start " + spec.argv[0]);
  }
  return process;
}

void Process::Reap() {
  // Until the leader is reaped, its number cannot name another group.
  kill(leads_group_ ? -pid_ : pid_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  exit_status_ =
      WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

absl::StatusOr<int> Process::Wait(absl::Duration timeout) {
  if (!exit_status_) {
    ASSIGN_OR_RETURN(const int ready, WaitReadable({exit_fd()}, timeout));
    if (ready < 0) {
      return TimedOut(name_, " did not end within ",
                      absl::FormatDuration(timeout));
    }
    Reap();
  }
  return exit_status_.value_or(0);
}

void Process::Stop(absl::Duration grace) {
  if (pid_ == 0 || exit_status_) return;
  kill(leads_group_ ? -pid_ : pid_, SIGTERM);
  pollfd ended = {.fd = exit_fd(), .events = POLLIN};
  poll(&ended, 1, static_cast<int>(absl::ToInt64Milliseconds(grace)));
  Reap();
}

absl::StatusOr<ProcessResult> Capture(ProcessSpec spec,
                                      absl::Duration timeout) {
  const Fd output(memfd_create("output", MFD_CLOEXEC));
  const Fd error(memfd_create("error", MFD_CLOEXEC));
  if (!output.valid() || !error.valid()) return ErrnoFailed("memfd_create");
  spec.output = output.get();
  spec.error = error.get();
  ASSIGN_OR_RETURN(Process process, Process::Start(spec));
  ProcessResult result;
  ASSIGN_OR_RETURN(result.exit_status, process.Wait(timeout));
  ASSIGN_OR_RETURN(result.output, ReadBack(output));
  ASSIGN_OR_RETURN(result.error, ReadBack(error));
  return result;
}

absl::Status ProcessResult::Check(const std::string& name) const {
  if (exit_status == 0) return absl::OkStatus();
  constexpr size_t kQuoted = 4000;
  std::string said = error.empty() ? output : error;
  if (said.size() > kQuoted) said.erase(0, said.size() - kQuoted);
  return Failed(name, " failed with status ", exit_status, ": ",
                absl::StripAsciiWhitespace(said));
}

absl::StatusOr<std::string> OutputOf(ProcessSpec spec, absl::Duration timeout) {
  const std::string name = spec.argv.empty() ? "" : spec.argv[0];
  ASSIGN_OR_RETURN(ProcessResult result, Capture(std::move(spec), timeout));
  RETURN_IF_ERROR(result.Check(name));
  return std::move(result.output);
}

Path OwnExecutable() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

}  // namespace pvslice
