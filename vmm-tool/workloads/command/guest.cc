// SPDX-License-Identifier: GPL-2.0-or-later
// The user's own server and command. One operation is one run of the command.
#include "harness/own_root.h"
#include "harness/repeated.h"
#include "harness/server.h"

namespace pvslice::workloads::command {
namespace {

ProcessSpec InOwnRoot(const std::vector<std::string>& argv) {
  return {.argv = argv,
          .prepare = [root = OwnRoot()] { return EnterRoot(root); }};
}

class UsersPrograms : public Driver {
 public:
  absl::Status Prepare(const Job& job) override {
    if (job.programs.server.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(Process server, StartServer(InOwnRoot(job.programs.server),
                                                 job.programs.port));
    server_.emplace(std::move(server));
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    return RunRepeatedly(InOwnRoot(job.programs.command), job, window);
  }

 private:
  std::optional<Process> server_;
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() {
  return std::make_unique<UsersPrograms>();
}

}  // namespace pvslice::workloads::command
