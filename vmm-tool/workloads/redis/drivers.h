// SPDX-License-Identifier: GPL-2.0-or-later
// Redis's two halves, for other workloads too. The client takes any job with
// StoreSettings.
#ifndef PVSLICE_WORKLOADS_REDIS_DRIVERS_H_
#define PVSLICE_WORKLOADS_REDIS_DRIVERS_H_

#include "harness/driver.h"

namespace pvslice::workloads::redis {

std::unique_ptr<Driver> MakeGuest();
std::unique_ptr<Driver> MakeClient();

}  // namespace pvslice::workloads::redis

#endif  // PVSLICE_WORKLOADS_REDIS_DRIVERS_H_
