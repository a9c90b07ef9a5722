// SPDX-License-Identifier: GPL-2.0-or-later
// PostgreSQL on tmpfs and pgbench's own TPC-B-like script, with a client and a
// thread for each thread. One operation is one transaction.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>

#include "base/interrupt.h"
#include "base/process.h"
#include "base/status.h"
#include "base/tree.h"
#include "harness/driver.h"

namespace pvslice::workloads::pgbench {
namespace {

constexpr const char* kPostgresPrograms = "/usr/lib/postgresql/15/bin/";
constexpr const char* kPostgresData = "/tmp/postgres";
// The log's limit is for tmpfs. Autovacuum would run in some samples and not in
// others.
constexpr const char* kPostgresOptions =
    "--options=-k /tmp -c listen_addresses= -c max_connections=300 -c "
    "max_wal_size=128MB -c jit=off -c autovacuum=off";

// The clock of pgbench's logs; absl::Now() only estimates it.
absl::Time WallClock() {
  return absl::FromChrono(std::chrono::system_clock::now());
}

// PostgreSQL refuses to run as root.
ProcessSpec AsNobody(std::vector<std::string> argv) {
  constexpr int kNobody = 65534;
  argv[0].insert(0, kPostgresPrograms);
  return {
      .argv = std::move(argv),
      .environment = {{"PGHOST", "/tmp"},
                      {"PGDATABASE", "postgres"},
                      {"PGDATA", kPostgresData}},
      .prepare = [] { return setgid(kNobody) == 0 && setuid(kNobody) == 0; }};
}

// A log appears with its thread's first full buffer, after all have connected.
absl::Status AwaitTransactions(Process& pgbench, const Path& logs) {
  while (!pgbench.Wait(absl::Milliseconds(20)).ok()) {
    std::error_code ignored;
    for (const auto& log : std::filesystem::directory_iterator(logs, ignored)) {
      if (log.file_size(ignored) > 0) return absl::OkStatus();
    }
  }
  return Failed("pgbench ended early");
}

absl::StatusOr<Measurement> ReadTransactions(const Path& logs, absl::Time begin,
                                             absl::Time end) {
  Measurement result = {.seconds = absl::ToDoubleSeconds(end - begin)};
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListTree(logs));
  for (const std::string& name : names) {
    std::ifstream log(logs / name);
    uint64_t& count = result.by_thread.emplace_back();
    for (int64_t client = 0, number = 0, latency_us = 0, script = 0,
                 seconds = 0, us = 0;
         log >> client >> number >> latency_us >> script >> seconds >> us;) {
      const absl::Time finished =
          absl::FromUnixSeconds(seconds) + absl::Microseconds(us);
      if (finished < begin || finished >= end) continue;
      result.latency.Record(latency_us * 1000);
      ++count;
    }
    if (!log.eof()) return Failed("pgbench logged a transaction that failed");
  }
  result.operations = static_cast<double>(result.latency.count());
  return result;
}

class Pgbench : public Driver {
 public:
  absl::Status Prepare(const Job&) override {
    RETURN_IF_ERROR(OutputOf(AsNobody({"initdb", "--no-sync", "--no-locale",
                                       "--auth=trust"}))
                        .status());
    RETURN_IF_ERROR(
        OutputOf(AsNobody({"pg_ctl", "start", "--wait", "--timeout=3600",
                           "--log=/tmp/postgres.log", kPostgresOptions}))
            .status());
    // With fewer branches than clients, they would queue for one row.
    return OutputOf(AsNobody({"pgbench", "--initialize", "--init-steps=dtGvp",
                              absl::StrCat("--scale=",
                                           sysconf(_SC_NPROCESSORS_ONLN))}))
        .status();
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<ThreadSettings>(job));
    ASSIGN_OR_RETURN(const TempDir logs, TempDir::Create());
    std::filesystem::permissions(logs.path(), std::filesystem::perms::all);
    ProcessSpec spec = AsNobody({"pgbench", "--time=1000000", "--log",
                                 absl::StrCat("--client=", options.threads),
                                 absl::StrCat("--jobs=", options.threads)});
    spec.directory = logs.path();
    // The console is slow, and errors still go there.
    ASSIGN_OR_RETURN(const Fd nowhere, Open("/dev/null", O_WRONLY));
    spec.output = nowhere.get();
    ASSIGN_OR_RETURN(Process pgbench, Process::Start(spec));
    RETURN_IF_ERROR(AwaitTransactions(pgbench, logs.path()));
    RETURN_IF_ERROR(Sleep(options.warmup));
    RETURN_IF_ERROR(window->Begin());
    const absl::Time begin = WallClock();
    RETURN_IF_ERROR(window->Hold());
    const absl::Time end = WallClock();
    RETURN_IF_ERROR(window->End());
    // The signal of its own timer, so it finishes and flushes its logs.
    kill(pgbench.pid(), SIGALRM);
    ASSIGN_OR_RETURN(const int status, pgbench.Wait());
    if (status != 0) return Failed("pgbench failed with status ", status);
    return ReadTransactions(logs.path(), begin, end);
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<Pgbench>(); }

}  // namespace pvslice::workloads::pgbench
