// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/machine_libvirt.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/interrupt.h"
#include "base/status.h"
#include "libvirt/client.h"
#include "vm/domain_spec.h"

namespace pvslice {
namespace {

class TransientDomain : public Machine {
 public:
  TransientDomain(LibvirtDomain domain, std::optional<termios> terminal)
      : domain_(std::move(domain)), terminal_(terminal) {}
  TransientDomain(const TransientDomain&) = delete;
  ~TransientDomain() override {
    domain_.Destroy().IgnoreError();
    if (terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_);
  }

  // QEMU has connected by now, and the socket knows its process.
  absl::StatusOr<Fd> Accept(const Fd& listener) {
    ASSIGN_OR_RETURN(const int ready,
                     WaitReadable({listener.get()}, absl::Seconds(10)));
    if (ready < 0)
      return Failed("libvirt's QEMU did not connect; is libvirt on this host?");
    Fd port(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer = {};
    socklen_t size = sizeof peer;
    if (getsockopt(port.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
      return ErrnoFailed("cannot identify libvirt's QEMU");
    pid_ = peer.pid;
    return port;
  }

  pid_t pid() const override { return pid_; }

  absl::StatusOr<std::vector<pid_t>> VcpuThreads() override {
    std::map<int, pid_t> by_index;
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator(
             absl::StrCat("/proc/", pid_, "/task"), ignored)) {
      const std::string name = ReadFile(task.path() / "comm").value_or("");
      absl::string_view number = name;
      int index = 0;
      pid_t thread = 0;
      if (absl::ConsumePrefix(&number, "CPU ") &&
          absl::ConsumeSuffix(&number, "/KVM\n") &&
          absl::SimpleAtoi(number, &index) &&
          absl::SimpleAtoi(task.path().filename().string(), &thread)) {
        by_index[index] = thread;
      }
    }
    if (by_index.empty()) return Failed("libvirt's QEMU has no vCPU threads");
    std::vector<pid_t> threads;
    threads.reserve(by_index.size());
    for (const auto& entry : by_index) threads.push_back(entry.second);
    return threads;
  }

  absl::Status SetPaused(bool paused) override {
    return domain_.SetPaused(paused);
  }

  absl::StatusOr<Json> Qmp(const std::string& command, const Json&) override {
    return Failed(command, ": the monitor is libvirt's");
  }

  std::string CauseOfDeath() override { return ""; }

 private:
  LibvirtDomain domain_;
  std::optional<termios> terminal_;  // As it was before QEMU made it raw.
  pid_t pid_ = 0;
};

absl::StatusOr<Fd> Listen(const Path& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.string().size() >= sizeof address.sun_path)
    return Failed(path.string(),
                  " is too long for a socket; set a shorter TMPDIR");
  std::memcpy(address.sun_path, path.c_str(), path.string().size());
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) !=
          0 ||
      listen(fd.get(), 1) != 0) {
    return ErrnoFailed("cannot listen on " + path.string());
  }
  return fd;
}

absl::StatusOr<std::unique_ptr<Machine>> StartThroughLibvirt(const VmSpec& spec,
                                                             DomainFlag form,
                                                             Fd* agent) {
  ASSIGN_OR_RETURN(const LibvirtClient client,
                   LibvirtClient::Connect(kSystemLibvirt));
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  std::string name = spec.name;
  for (char& c : name) c = absl::ascii_isalnum(c) ? c : '-';
  DomainSurroundings around = {
      .name = absl::StrCat("pvslice-", getpid(), "-", name),
      .agent_socket = scratch.path() / "agent",
      .security_model = client.SecurityModel(),
      .form = form};
  std::optional<termios> terminal;
  if (spec.interactive) {
    const char* device = ttyname(STDIN_FILENO);
    if (device == nullptr || tcgetattr(STDIN_FILENO, &terminal.emplace()) != 0)
      return ErrnoFailed("cannot find the terminal");
    around.terminal = device;
  }
  ASSIGN_OR_RETURN(const Fd listener, Listen(around.agent_socket));
  ASSIGN_OR_RETURN(const std::string xml, DomainXml(spec, around));
  RETURN_IF_ERROR(
      WriteFile(Path(spec.console_log).replace_extension("xml"), xml));
  ASSIGN_OR_RETURN(LibvirtDomain domain, client.Start(xml));
  auto machine = std::make_unique<TransientDomain>(std::move(domain), terminal);
  ASSIGN_OR_RETURN(*agent, machine->Accept(listener));
  return machine;
}

}  // namespace

Launcher LibvirtLauncher(DomainFlag form) {
  return [form](const VmSpec& spec, Fd* agent) {
    return StartThroughLibvirt(spec, form, agent);
  };
}

}  // namespace pvslice
