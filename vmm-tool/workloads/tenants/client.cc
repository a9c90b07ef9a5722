// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/redis/drivers.h"

namespace pvslice::workloads::tenants {

std::unique_ptr<Driver> MakeClient() { return redis::MakeClient(); }

}  // namespace pvslice::workloads::tenants
