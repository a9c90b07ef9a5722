// SPDX-License-Identifier: GPL-2.0-or-later
#include "guest/agent.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "base/affinity.h"
#include "base/interrupt.h"
#include "base/json_lines.h"
#include "base/process.h"
#include "base/status.h"
#include "guest/knobs.h"
#include "guest/own_root.h"
#include "guest/wait_loops.h"
#include "guest/workload.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

constexpr absl::Duration kHeartbeat = absl::Seconds(2);

class HostWindow : public Window {
 public:
  HostWindow(JsonLines* host, absl::Duration time) : host_(host), time_(time) {}

  absl::Status Begin() override { return host_->Send({{"event", "begin"}}); }
  absl::Status Hold() override {
    return time_ > absl::ZeroDuration()
               ? Sleep(time_)
               : host_->Receive(absl::InfiniteDuration()).status();
  }
  absl::Status End() override { return host_->Send({{"event", "end"}}); }

 private:
  JsonLines* host_;
  absl::Duration time_;
};

std::unique_ptr<Workload> MakeWorkload(const std::string& name) {
  const std::map<std::string, std::unique_ptr<Workload> (*)()> makers = {
      {"amqp", MakeAmqp},
      {"busy", MakeBusy},
      {"command", MakeCommand},
      {"files", MakeFiles},
      {"ipi", MakeIpi},
      {"locks", MakeLocks},
      {"tlb", MakeTlb},
      {"wake", MakeWake},
      {"dbench", MakeDbench},
      {"hackbench", MakeHackbench},
      {"pgbench", MakePgbench},
      {"abuse", MakeAbuse},
      {"futex", MakeFutex},
      {"stall", MakeStall},
      {"user-locks", MakeUserLocks}};
  const auto maker = makers.find(name);
  return maker == makers.end() ? nullptr : maker->second();
}

WorkloadOptions OptionsOf(const Json& request) {
  return {.threads = Field<int>(request, "threads", 1),
          .producers = Field<int>(request, "producers", 1),
          .consumers = Field<int>(request, "consumers", 1),
          .size = Field<int>(request, "size"),
          .in_flight = Field<int>(request, "in_flight", 1),
          .rate = Field<double>(request, "rate"),
          .busy_wait = Field<std::string>(request, "busy_wait"),
          .abuse = Field<std::string>(request, "abuse"),
          .user_lock = Field<std::string>(request, "user_lock"),
          .command = Field<Words>(request, "command"),
          .warmup = absl::Seconds(Field<double>(request, "warmup")),
          .time = absl::Seconds(Field<double>(request, "time"))};
}

Json ResultOf(const Measurement& measured) {
  Json result = {{"event", "result"},
                 {"seconds", measured.seconds},
                 {"operations", measured.operations},
                 {"by_thread", measured.by_thread},
                 {"extra", measured.extra}};
  if (measured.latency.count() == 0) return result;
  result["p50_ns"] = measured.latency.QuantileNs(0.5);
  result["p99_ns"] = measured.latency.QuantileNs(0.99);
  result["max_ns"] = measured.latency.max_ns();
  for (const auto& [upper_ns, count] : measured.latency.Buckets()) {
    result["buckets"].push_back({upper_ns, count});
  }
  return result;
}

Json Greeting() {
  utsname kernel = {};
  uname(&kernel);
  return {{"event", "ready"},
          {"kernel", std::string(kernel.release)},
          {"command_line", KernelValue("/proc/cmdline")},
          {"pv_slice", KernelValue("/sys/kernel/pvslice/active") == "1"},
          {"cpus", sysconf(_SC_NPROCESSORS_ONLN)}};
}

// Passes on what is waiting in `stream`, and closes it at its end.
absl::StatusOr<bool> Forward(JsonLines* host, Fd* stream, bool is_stderr) {
  std::array<char, 16384> chunk;
  const ssize_t got = read(stream->get(), chunk.data(), chunk.size());
  if (got == 0) stream->Close();
  if (got <= 0) return false;
  RETURN_IF_ERROR(host->Send(
      {{"event", "output"},
       {"stderr", is_stderr},
       {"data",
        absl::Base64Escape({chunk.data(), static_cast<size_t>(got)})}}));
  return true;
}

absl::Status Exec(JsonLines* host, const Json& request) {
  auto root = Field<std::string>(request, "root");
  if (root.empty()) root = OwnRoot();
  const bool on_console = Field<bool>(request, "on_console");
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
    if (on_console) {
      // A shell needs a controlling terminal for job control and Ctrl-C.
      setsid();
      const int terminal = open("/dev/ttyS0", O_RDWR);
      for (int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(terminal, fd);
    }
    return EnterRoot(root);
  };
  ASSIGN_OR_RETURN(
      Process process,
      Process::Start({.argv = Field<Words>(request, "argv"),
                      .directory = Field<std::string>(request, "directory"),
                      .environment = Field<std::map<std::string, std::string>>(
                          request, "environment"),
                      .output = theirs[0].get(),
                      .error = theirs[1].get(),
                      .prepare = prepare,
                      .foreground = on_console}));
  theirs = {};
  while (true) {
    ASSIGN_OR_RETURN(
        const int ready,
        WaitReadable({process.exit_fd(), ours[0].get(), ours[1].get()},
                     kHeartbeat));
    if (ready == 0) break;
    if (ready < 0) {
      RETURN_IF_ERROR(host->Send({{"event", "alive"}}));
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
  return host->Send({{"event", "exit"}, {"status", status}});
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

absl::Status Handle(
    JsonLines* host, const Json& request,
    std::map<std::string, std::unique_ptr<Workload>>* prepared) {
  const auto op = Field<std::string>(request, "op");
  if (op == "exec") return Exec(host, request);
  if (op == "freeze") {
    kill(-1, SIGSTOP);
    return host->Send({{"event", "done"}});
  }
  if (op == "thaw") {
    RETURN_IF_ERROR(Thaw());
    return host->Send({{"event", "done"}});
  }
  if (op == "symbols") {
    ASSIGN_OR_RETURN(const std::string kallsyms, ReadFile("/proc/kallsyms"));
    return host->Send(
        {{"event", "symbols"}, {"loops", FindWaitLoops(kallsyms)}});
  }

  const auto name = Field<std::string>(request, "workload");
  const WorkloadOptions options = OptionsOf(request);
  std::unique_ptr<Workload>& workload = (*prepared)[name];
  if (workload == nullptr) {
    workload = MakeWorkload(name);
    if (workload == nullptr)
      return Failed("the agent has no workload \"", name, "\"");
    RETURN_IF_ERROR(workload->Prepare(options));
  }
  if (op == "prepare") return host->Send({{"event", "prepared"}});

  // This thread keeps the time, so it must not queue behind the workload, whose
  // threads do not inherit the priority.
  sched_param priority = {.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority);
  const absl::Cleanup demote = [&] {
    priority.sched_priority = 0;
    sched_setscheduler(0, SCHED_OTHER, &priority);
  };
  const Path wake_q = "/sys/module/pv_slice/parameters/wake_q";
  std::string usual;
  if (!Field<bool>(request, "wake_q", true)) {
    usual = KernelValue(wake_q);
    RETURN_IF_ERROR(WriteFile(wake_q, "N"));
  }
  const absl::Cleanup restore = [&] {
    if (!usual.empty()) WriteFile(wake_q, usual).IgnoreError();
  };
  HostWindow window(host, options.time);
  ASSIGN_OR_RETURN(const Measurement measured, workload->Run(options, &window));
  return host->Send(ResultOf(measured));
}

}  // namespace

absl::Status Serve(Fd port) {
  JsonLines host(std::move(port));
  std::map<std::string, std::unique_ptr<Workload>> prepared;
  RETURN_IF_ERROR(host.Send(Greeting()));
  while (true) {
    ASSIGN_OR_RETURN(const Json request,
                     host.Receive(absl::InfiniteDuration()));
    if (const absl::Status status = Handle(&host, request, &prepared);
        !status.ok()) {
      RETURN_IF_ERROR(host.Send(
          {{"event", "error"}, {"message", std::string(status.message())}}));
    }
  }
}

}  // namespace pvslice
