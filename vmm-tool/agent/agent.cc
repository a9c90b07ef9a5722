// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "agent/wait_loops.h"
#include "base/affinity.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/status.h"
#include "harness/driver.h"
#include "harness/knobs.h"
#include "harness/own_root.h"
#include "harness/session.h"

namespace pvslice {
namespace {

constexpr absl::Duration kHeartbeat = absl::Seconds(2);

event::Ready Greeting() {
  utsname kernel = {};
  uname(&kernel);
  return {.kernel = kernel.release,
          .command_line = KernelValue("/proc/cmdline"),
          .pv_slice = KernelValue("/sys/kernel/pvslice/active") == "1",
          .cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN))};
}

// Passes on what is waiting in `stream`, and closes it at its end.
absl::StatusOr<bool> Forward(HostLink* host, Fd* stream, bool is_stderr) {
  std::array<char, 16384> chunk;
  const ssize_t got = read(stream->get(), chunk.data(), chunk.size());
  if (got == 0) stream->Close();
  if (got <= 0) return false;
  RETURN_IF_ERROR(host->Send(event::Output{
      is_stderr,
      absl::Base64Escape({chunk.data(), static_cast<size_t>(got)})}));
  return true;
}

absl::Status Exec(HostLink* host, const request::Exec& exec) {
  const Path root = exec.root.empty() ? OwnRoot() : Path(exec.root);
  std::array<Fd, 2> ours;
  std::array<Fd, 2> theirs;
  for (size_t i = 0; i < ours.size(); ++i) {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoFailed("pipe");
    ours[i] = Fd(ends[0]);
    theirs[i] = Fd(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }
  const auto prepare = [&] {
    if (exec.on_console) {
      // A shell needs a controlling terminal for job control and Ctrl-C.
      setsid();
      const int terminal = open("/dev/ttyS0", O_RDWR);
      for (int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(terminal, fd);
    }
    return EnterRoot(root);
  };
  ASSIGN_OR_RETURN(Process process,
                   Process::Start({.argv = exec.argv,
                                   .directory = exec.directory,
                                   .environment = exec.environment,
                                   .output = theirs[0].get(),
                                   .error = theirs[1].get(),
                                   .prepare = prepare,
                                   .foreground = exec.on_console}));
  theirs = {};
  while (true) {
    ASSIGN_OR_RETURN(
        const int ready,
        WaitReadable({process.exit_fd(), ours[0].get(), ours[1].get()},
                     kHeartbeat));
    if (ready == 0) break;
    if (ready < 0) {
      RETURN_IF_ERROR(host->Send(event::Alive()));
    } else {
      RETURN_IF_ERROR(Forward(host, &ours[ready - 1], ready == 2).status());
    }
  }
  ASSIGN_OR_RETURN(const int status, process.Wait());
  for (size_t i = 0; i < ours.size(); ++i) {
    for (bool more = true; more;) {
      ASSIGN_OR_RETURN(more, Forward(host, &ours[i], i == 1));
    }
  }
  return host->Send(event::Exit{status});
}

// After a pause, KVM corrects each vCPU's clock page as that vCPU enters, but
// the vDSO reads the first one's on every CPU. Until then a program sees the
// time jump by the length of the pause, and then step back, which Erlang takes
// as fatal.
absl::Status Thaw() {
  absl::Status status;
  std::thread([&] {
    if (!SetAffinity(0, {0})) status = ErrnoFailed("cannot run on CPU 0");
  }).join();
  kill(-1, SIGCONT);
  return status;
}

absl::Status Handle(HostLink* host, Session* session, const Request& request) {
  if (const auto* exec = std::get_if<request::Exec>(&request))
    return Exec(host, *exec);
  if (std::holds_alternative<request::Freeze>(request)) {
    kill(-1, SIGSTOP);
    return host->Send(event::Done());
  }
  if (std::holds_alternative<request::Thaw>(request)) {
    RETURN_IF_ERROR(Thaw());
    return host->Send(event::Done());
  }
  if (std::holds_alternative<request::Symbols>(request)) {
    ASSIGN_OR_RETURN(const std::string kallsyms, ReadFile("/proc/kallsyms"));
    return host->Send(event::WaitLoops{FindWaitLoops(kallsyms)});
  }
  const Path wake_q = "/sys/module/pv_slice/parameters/wake_q";
  std::string usual;
  if (const auto* run = std::get_if<request::Run>(&request);
      run != nullptr && !run->job.wake_q) {
    usual = KernelValue(wake_q);
    RETURN_IF_ERROR(WriteFile(wake_q, "N"));
  }
  const absl::Cleanup restore = [&] {
    if (!usual.empty()) WriteFile(wake_q, usual).IgnoreError();
  };
  return session->Handle(request);
}

}  // namespace

absl::Status ServeAsAgent(Fd port, DriverTable drivers) {
  HostLink host(std::move(port));
  Session session(&host, std::move(drivers));
  RETURN_IF_ERROR(host.Send(Greeting()));
  return host.Serve(
      [&](const Request& request) { return Handle(&host, &session, request); });
}

}  // namespace pvslice
