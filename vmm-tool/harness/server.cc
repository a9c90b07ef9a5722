// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "base/status.h"
#include "harness/own_root.h"
#include "protocol/job.h"

namespace pvslice {
namespace {

constexpr const char* kLoopback = "127.0.0.1";

class Server : public Driver {
 public:
  explicit Server(std::function<absl::StatusOr<Process>(const Job&)> start)
      : start_(std::move(start)) {}

  absl::Status Prepare(const Job& job) override {
    ASSIGN_OR_RETURN(Process server, start_(job));
    server_.emplace(std::move(server));
    return absl::OkStatus();
  }

 private:
  std::function<absl::StatusOr<Process>(const Job&)> start_;
  std::optional<Process> server_;
};

bool Accepts(const std::string& address, int port) {
  const sockaddr_in to = {.sin_family = AF_INET,
                          .sin_port = htons(port),
                          .sin_addr = {inet_addr(address.c_str())}};
  const Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(fd.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) ==
         0;
}

}  // namespace

std::string ServerAddress() {
  return KernelParameter("pvslice.link") ? kGuestAddress : kLoopback;
}

absl::StatusOr<Process> StartServer(const ProcessSpec& program, int port) {
  ASSIGN_OR_RETURN(Process server, Process::Start(program));
  const std::string name = Path(program.argv.front()).filename();
  const std::string address = ServerAddress();
  for (int misplaced = 0; port != 0 && !Accepts(address, port);) {
    // A server may open its sockets one after another.
    if (Accepts(kLoopback, port) && ++misplaced > 10) {
      return Failed(
          name, " listens only on ", kLoopback,
          ", which no client outside the guest can reach; have it listen on ",
          address, " or 0.0.0.0");
    }
    if (const absl::StatusOr<int> ended = server.Wait(absl::Milliseconds(100));
        ended.ok()) {
      return Failed(name, " ended with status ", *ended,
                    " before it listened on port ", port,
                    "; a server must stay in the foreground");
    }
  }
  return server;
}

std::unique_ptr<Driver> ServerDriver(
    std::function<absl::StatusOr<Process>(const Job&)> start) {
  return std::make_unique<Server>(std::move(start));
}

}  // namespace pvslice
