// SPDX-License-Identifier: GPL-2.0-or-later
// A program that serves in the guest for as long as the guest is up.
#ifndef PVSLICE_HARNESS_SERVER_H_
#define PVSLICE_HARNESS_SERVER_H_

#include "base/process.h"
#include "harness/driver.h"

namespace pvslice {

// What a server listens on: the guest's end of its link, or else loopback.
std::string ServerAddress();

// Returns once the program accepts connections on `port`, or at once if that is
// 0. Its output goes to the console.
absl::StatusOr<Process> StartServer(const ProcessSpec& program, int port);

// A guest half that is nothing but a server.
std::unique_ptr<Driver> ServerDriver(
    std::function<absl::StatusOr<Process>(const Job&)> start);

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_SERVER_H_
