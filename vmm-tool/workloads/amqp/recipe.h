// SPDX-License-Identifier: GPL-2.0-or-later
// What a guest needs to run Debian's RabbitMQ.
#ifndef PVSLICE_WORKLOADS_AMQP_RECIPE_H_
#define PVSLICE_WORKLOADS_AMQP_RECIPE_H_

#include "absl/time/time.h"
#include "build/image.h"

namespace pvslice::workloads::amqp {

inline constexpr absl::Duration kBrokerStartInLab = absl::Seconds(120);

inline Recipe BrokerRecipe() {
  return {{"rabbitmq-server", "erlang-base", "erlang-asn1", "erlang-crypto",
           "erlang-eldap", "erlang-inets", "erlang-mnesia", "erlang-os-mon",
           "erlang-public-key", "erlang-runtime-tools", "erlang-ssl",
           "erlang-syntax-tools", "erlang-tools", "erlang-xmerl", "libsctp1"},
          {"usr/lib/erlang/*", "usr/lib/rabbitmq/lib/*", "usr/bin/erl"},
          // The command-line tools, and plugins that are not enabled.
          {"*/escript/*", "*/include/*", "*/plugins/rabbitmq_[!p]*",
           "*/plugins/rabbitmq_pe*", "*/plugins/rabbitmq_prom*",
           "*/plugins/eetcd*", "*/plugins/jose*"}};
}

}  // namespace pvslice::workloads::amqp

#endif  // PVSLICE_WORKLOADS_AMQP_RECIPE_H_
