// SPDX-License-Identifier: GPL-2.0-or-later
// Serves the requests Prepare and Run, for an agent or a client.
#ifndef PVSLICE_HARNESS_SESSION_H_
#define PVSLICE_HARNESS_SESSION_H_

#include "harness/driver.h"
#include "protocol/peer.h"

namespace pvslice {

class Session {
 public:
  Session(HostLink* host, DriverTable table)
      : host_(host), table_(std::move(table)) {}

  // Any other request is an error.
  absl::Status Handle(const Request& request);

 private:
  absl::StatusOr<Driver*> Prepared(const Job& job);
  absl::Status Run(const Job& job);

  HostLink* host_;
  DriverTable table_;
  std::map<std::string, std::unique_ptr<Driver>> prepared_;
};

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_SESSION_H_
