// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/amqp-latency/settings.h"
#include "workloads/amqp/recipe.h"

namespace pvslice::workloads::amqp_latency {

Workload Declare() {
  Workload workload = OpenLoopWorkload(
      "messages/s",
      "A message through RabbitMQ, from a producer to a consumer, with "
      "rabbitmq-c. The queue is transient and deliveries are unacknowledged.",
      ReadAs<FixedRateSettings>, amqp::BrokerRecipe());
  workload.start_in_lab = amqp::kBrokerStartInLab;
  return workload;
}

}  // namespace pvslice::workloads::amqp_latency
