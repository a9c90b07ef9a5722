// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/nginx/settings.h"

namespace pvslice::workloads::nginx {

Workload Declare() {
  return OpenLoopWorkload("requests/s", ReadAs<WebSettings>,
                          {{"nginx", "libpcre2-8-0"}, {"usr/sbin/nginx"}});
}

}  // namespace pvslice::workloads::nginx
