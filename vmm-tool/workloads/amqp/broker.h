// SPDX-License-Identifier: GPL-2.0-or-later
// RabbitMQ in this guest.
#ifndef PVSLICE_WORKLOADS_AMQP_BROKER_H_
#define PVSLICE_WORKLOADS_AMQP_BROKER_H_

#include "base/process.h"

namespace pvslice::workloads::amqp {

// Returns once it accepts connections at ServerAddress().
absl::StatusOr<Process> StartBroker(const std::string& busy_wait);

}  // namespace pvslice::workloads::amqp

#endif  // PVSLICE_WORKLOADS_AMQP_BROKER_H_
