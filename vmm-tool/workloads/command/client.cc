// SPDX-License-Identifier: GPL-2.0-or-later
// The user's own client. One operation is one run of it.
#include "harness/repeated.h"

namespace pvslice::workloads::command {
namespace {

class UsersClient : public Driver {
 public:
  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    return RunRepeatedly(
        {.argv = job.programs.client,
         .directory = job.programs.client_directory,
         .environment = {{"PVSLICE_GUEST", kGuestAddress},
                         {"PVSLICE_SEED", absl::StrCat(job.seed)}}},
        job, window);
  }
};

}  // namespace

std::unique_ptr<Driver> MakeClient() { return std::make_unique<UsersClient>(); }

}  // namespace pvslice::workloads::command
