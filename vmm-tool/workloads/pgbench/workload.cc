// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/workload.h"

namespace pvslice::workloads::pgbench {

Workload Declare() {
  return {.unit = "transactions/s",
          .operation =
              "A transaction of pgbench's TPC-B-like script on PostgreSQL 15, "
              "with a client for each thread and a scale of one for each vCPU. "
              "The data is on tmpfs; autovacuum and JIT are off.",
          .recipe = {{"postgresql-15", "libpq5", "libicu72", "libldap-2.5-0",
                      "libsasl2-2", "libxml2"},
                     {"*/15/bin/initdb", "*/15/bin/pg_ctl", "*/15/bin/pgbench",
                      "*/15/bin/postgres", "*/15/lib/dict_snowball.so",
                      "*/15/lib/plpgsql.so", "usr/share/postgresql/*"},
                     {"*/man/*"}},
          .start_in_lab = absl::Seconds(60)};
}

}  // namespace pvslice::workloads::pgbench
