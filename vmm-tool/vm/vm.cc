// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/vm.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/escaping.h"
#include "base/affinity.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"

namespace pvslice {
namespace {

// The part of the console that says why: from the first sign of trouble.
std::string ConsoleExcerpt(const Path& log) {
  std::string tail = TailOfFile(log, 120);
  size_t first = std::string::npos;
  for (const char* sign :
       {"BUG:", "WARNING:", "Oops", "Out of memory", "Kernel panic"}) {
    first = std::min(first, tail.find(sign));
  }
  if (first == std::string::npos) return PrintableLines(TailOfFile(log, 15));
  tail.erase(0, tail.rfind('\n', first) + 1);
  size_t end = 0;
  for (int lines = 0; lines < 30 && end != std::string::npos; ++lines)
    end = tail.find('\n', end + 1);
  return PrintableLines(tail.substr(0, end));
}

}  // namespace

Vm::Vm(VmSpec spec, std::unique_ptr<Machine> machine, Fd agent)
    : Peer(std::move(agent)),
      spec_(std::move(spec)),
      machine_(std::move(machine)) {}

absl::StatusOr<std::unique_ptr<Vm>> Vm::Create(const VmSpec& spec) {
  RETURN_IF_ERROR(MakeDirectories(spec.console_log.parent_path()));
  Fd agent;
  ASSIGN_OR_RETURN(
      std::unique_ptr<Machine> machine,
      spec.launcher ? spec.launcher(spec, &agent) : StartQemu(spec, &agent));
  std::unique_ptr<Vm> vm(new Vm(spec, std::move(machine), std::move(agent)));
  absl::StatusOr<std::vector<pid_t>> threads = vm->machine_->VcpuThreads();
  RETURN_IF_ERROR(vm->Explain(threads.status()));
  vm->vcpu_threads_ = *std::move(threads);
  return vm;
}

absl::StatusOr<event::Ready> Vm::Boot() {
  RETURN_IF_ERROR(Resume());
  return Expect<event::Ready>(spec_.boot_timeout);
}

absl::Status Vm::Explain(const absl::Status& status) {
  if (status.ok()) return status;
  RETURN_IF_ERROR(CheckInterrupt());
  std::string message = PrintableLines(std::string(status.message()));
  if (absl::IsDeadlineExceeded(status)) {
    message = "it hangs: " + message;
  } else if (absl::IsAborted(status)) {
    message = PrintableLines(machine_->CauseOfDeath());
    if (message.empty()) message = "it panicked or shut down";
  }
  return WithConsole({status.code(), absl::StrCat(spec_.name, ": ", message)},
                     spec_.console_log);
}

absl::StatusOr<Json> Vm::Qmp(const std::string& command,
                             const Json& arguments) {
  absl::StatusOr<Json> answer = machine_->Qmp(command, arguments);
  RETURN_IF_ERROR(Explain(answer.status()));
  return answer;
}

absl::Status Vm::PlaceVcpus(const std::vector<int>& cpus, bool pinned) {
  for (size_t i = 0; i < vcpu_threads_.size(); ++i) {
    if (!SetAffinity(vcpu_threads_[i],
                     pinned ? std::vector{cpus[i % cpus.size()]} : cpus)) {
      return ErrnoFailed("cannot place a vCPU of " + spec_.name);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Vm::Run(const GuestCommand& command,
                            absl::Duration patience) {
  RETURN_IF_ERROR(
      Send(request::Exec{command.argv, command.root, command.directory,
                         command.environment, command.on_console}));
  const absl::Duration end = MonotonicNow() + command.limit;
  while (true) {
    if (MonotonicNow() > end)
      return Explain(TimedOut("`", command.argv.back(), "` has not ended"));
    ASSIGN_OR_RETURN(const Event message, Receive(patience));
    if (const auto* exit = std::get_if<event::Exit>(&message))
      return exit->status & 0xff;
    std::string data;
    if (const auto* output = std::get_if<event::Output>(&message);
        output != nullptr && absl::Base64Unescape(output->base64, &data)) {
      RETURN_IF_ERROR(
          WriteAll(output->is_stderr ? STDERR_FILENO : STDOUT_FILENO, data));
    }
  }
}

absl::Status WithConsole(const absl::Status& status, const Path& log) {
  const std::string console = ConsoleExcerpt(log);
  return {status.code(),
          absl::StrCat(status.message(), console.empty() ? "" : "\n", console,
                       "\nThe console log is ", log.string())};
}

absl::Status CheckKvm() {
  const absl::StatusOr<Fd> kvm = Open("/dev/kvm", O_RDWR);
  if (kvm.ok()) return absl::OkStatus();
  return CannotRunHere(kvm.status().message(),
                       "; add --lab to use an emulated host");
}

}  // namespace pvslice
