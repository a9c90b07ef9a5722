// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/client.h"

#include "base/affinity.h"
#include "base/interrupt.h"
#include "vm/vm.h"

namespace pvslice {

absl::StatusOr<std::unique_ptr<Client>> Client::Start(
    const Path& program, const Link& link, const std::vector<int>& cpus,
    const std::string& guest, const Path& console) {
  ASSIGN_OR_RETURN(auto ends, SocketPair());
  ASSIGN_OR_RETURN(
      Process process,
      Process::Start(
          {.argv = {program}, .input = ends.second.get(), .prepare = [&] {
             return link.Enter() && SetAffinity(0, cpus);
           }}));
  return std::unique_ptr<Client>(
      new Client(std::move(ends.first), std::move(process), guest, console));
}

// The cause is often the server's, or its guest's.
absl::Status Client::Explain(const absl::Status& status) {
  RETURN_IF_ERROR(CheckInterrupt());
  return WithConsole(WithContext(status, "the client of " + guest_), console_);
}

}  // namespace pvslice
