// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/amqp/recipe.h"
#include "workloads/amqp/settings.h"

namespace pvslice::workloads::amqp {

Workload Declare() {
  return {.unit = "messages/s",
          .operation =
              "A message through RabbitMQ, from publish to delivery. Broker "
              "and clients share the guest. Queues are transient, deliveries "
              "unacknowledged, and each producer has a limited number of "
              "messages in flight. A lost or repeated message fails the run. "
              "RabbitMQ ships with each Erlang scheduler bound to a CPU "
              "(`+stbt db`); here and in `amqp-latency` the broker starts on "
              "one CPU and is then given all, so none is bound.",
          .settings = ReadAs<AmqpSettings>,
          .recipe = BrokerRecipe(),
          .start_in_lab = kBrokerStartInLab};
}

}  // namespace pvslice::workloads::amqp
