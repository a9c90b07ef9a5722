// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of RabbitMQ and of its clients.
#ifndef PVSLICE_WORKLOADS_AMQP_SETTINGS_H_
#define PVSLICE_WORKLOADS_AMQP_SETTINGS_H_

#include <algorithm>

#include "protocol/settings.h"

namespace pvslice::workloads::amqp {

// Adds to `Base` what every workload on RabbitMQ has.
template <typename Base>
struct BrokerSettings : Base {
  using Base::Base;

  int size = this->Integer({.name = "size",
                            .help = "Bytes in a message, value or page",
                            .flag = true},
                           64, 16, 1 << 20);
  std::string busy_wait = this->OneOf(
      {.name = "busy_wait", .help = "Erlang's +sbwt", .boot = true},
      {"none", "very_short", "short", "medium", "long", "very_long"});
};

struct AmqpSettings : BrokerSettings<ThreadSettings> {
  using BrokerSettings::BrokerSettings;

  int producers =
      Integer({.name = "producers", .help = "AMQP producers", .flag = true},
              std::max(1, threads / 2), 1, 128);
  int consumers =
      Integer({.name = "consumers", .help = "AMQP consumers", .flag = true},
              (threads + 1) / 2, 1, 128);
  int in_flight =
      Integer({"in_flight", "Messages that a producer may have undelivered"},
              16, 1, 10000);
  double rate = Number(
      {.name = "rate",
       .help = "For amqp, messages a second from each producer; 0 is unlimited",
       .flag = true},
      0, 0, 1e6);
};

}  // namespace pvslice::workloads::amqp

#endif  // PVSLICE_WORKLOADS_AMQP_SETTINGS_H_
