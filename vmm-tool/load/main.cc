// SPDX-License-Identifier: GPL-2.0-or-later
// The client of one served guest. pvslice starts it at the other end of that
// guest's link, and talks to it over standard input.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "harness/session.h"
#include "workload_lists.h"

namespace pvslice {

#define PVSLICE_PROTOTYPE(name, space)  \
  namespace workloads::space {          \
  std::unique_ptr<Driver> MakeClient(); \
  }
PVSLICE_EACH_CLIENT(PVSLICE_PROTOTYPE)

namespace {

void ServeHost() {
  // Unlike SIG_IGN, a handler is not inherited by the user's client.
  signal(SIGPIPE, [](int) {});
  HostLink host((Fd(STDIN_FILENO)));
#define PVSLICE_ROW(name, space) {name, workloads::space::MakeClient},
  Session session(&host, {PVSLICE_EACH_CLIENT(PVSLICE_ROW)});
  // It ends when pvslice closes the socket.
  host.Serve([&](const Request& request) { return session.Handle(request); })
      .IgnoreError();
}

}  // namespace
}  // namespace pvslice

int main() {
  if (struct stat input = {};
      fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
    std::cerr << "pvslice-load runs only as a part of pvslice run\n";
    return pvslice::kExitBadInput;
  }
  pvslice::ServeHost();
}
