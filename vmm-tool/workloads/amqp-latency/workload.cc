// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/amqp-latency/settings.h"
#include "workloads/amqp/recipe.h"

namespace pvslice::workloads::amqp_latency {

Workload Declare() {
  return OpenLoopWorkload("messages/s", ReadAs<FixedRateSettings>,
                          amqp::BrokerRecipe());
}

}  // namespace pvslice::workloads::amqp_latency
