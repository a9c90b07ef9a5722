// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

#include "workloads/nginx/settings.h"

namespace pvslice::workloads::nginx {

Workload Declare() {
  return OpenLoopWorkload("requests/s",
                          "A static page over HTTP/1.1, with libcurl, on one "
                          "of up to 32 connections that stay open. nginx has a "
                          "worker for each vCPU and keeps no log.",
                          ReadAs<WebSettings>,
                          {{"nginx", "libpcre2-8-0"}, {"usr/sbin/nginx"}});
}

}  // namespace pvslice::workloads::nginx
