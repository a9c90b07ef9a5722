// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/amqp/recipe.h"
#include "workloads/amqp/settings.h"

namespace pvslice::workloads::amqp {

Workload Declare() {
  return {.unit = "messages/s",
          .settings = ReadAs<AmqpSettings>,
          .recipe = BrokerRecipe(),
          .start_in_lab = kBrokerStartInLab};
}

}  // namespace pvslice::workloads::amqp
