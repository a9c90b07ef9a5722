// SPDX-License-Identifier: GPL-2.0-or-later
// RabbitMQ, for clients outside the guest.
#include "harness/server.h"
#include "workloads/amqp-latency/settings.h"
#include "workloads/amqp/broker.h"

namespace pvslice::workloads::amqp_latency {

std::unique_ptr<Driver> MakeGuest() {
  return ServerDriver([](const Job& job) -> absl::StatusOr<Process> {
    ASSIGN_OR_RETURN(const auto settings, SettingsOf<FixedRateSettings>(job));
    return amqp::StartBroker(settings.busy_wait);
  });
}

}  // namespace pvslice::workloads::amqp_latency
