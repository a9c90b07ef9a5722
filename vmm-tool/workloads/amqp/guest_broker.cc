// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/affinity.h"
#include "base/status.h"
#include "harness/server.h"
#include "workloads/amqp/broker.h"

namespace pvslice::workloads::amqp {
namespace {

constexpr int kPort = 5672;

// Lets every program use all the CPUs; the broker's helpers leave its group.
absl::Status UnpinPrograms(const std::vector<int>& cpus) {
  std::error_code ignored;
  for (const auto& process :
       std::filesystem::directory_iterator("/proc", ignored)) {
    if (!Exists(process.path() / "exe")) continue;  // A kernel thread.
    for (const auto& task : std::filesystem::directory_iterator(
             process.path() / "task", ignored)) {
      const pid_t thread = std::stoi(task.path().filename());
      if (!SetAffinity(thread, cpus) && errno != ESRCH)
        return ErrnoFailed("cannot unpin the broker");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Path> FindServerScript() {
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator("/usr/lib/rabbitmq/lib", ignored)) {
    return entry.path() / "sbin/rabbitmq-server";
  }
  return Failed("RabbitMQ is not in the guest's image");
}

}  // namespace

absl::StatusOr<Process> StartBroker(const std::string& busy_wait) {
  const Path home = "/tmp/rabbitmq";
  RETURN_IF_ERROR(MakeDirectories(home));
  // The broker's alarms would stop publishers in a small guest with no disk.
  // Its default user may log in over the link, which only our client is on.
  RETURN_IF_ERROR(WriteFile(
      home / "advanced.config",
      absl::StrCat(
          "[{rabbit, [{disk_free_limit, 0}, {vm_memory_high_watermark, 0.8},"
          " {loopback_users, []}, {tcp_listeners, [{\"",
          ServerAddress(), "\", ", kPort, "}]}]}].\n")));
  ASSIGN_OR_RETURN(const Path script, FindServerScript());
  // It starts on one CPU, which spares the lab minutes of cross-CPU wake-ups.
  const std::vector<int> cpus = AllowedCpus();
  ASSIGN_OR_RETURN(
      Process broker,
      StartServer(
          {.argv = {script},
           .directory = home,
           .environment =
               {{"HOME", home},
                {"LANG", "C.UTF-8"},
                {"RABBITMQ_NODENAME", "rabbit@localhost"},
                {"RABBITMQ_MNESIA_BASE", home / "data"},
                {"RABBITMQ_LOG_BASE", home},
                {"RABBITMQ_ENABLED_PLUGINS_FILE", home / "plugins"},
                {"RABBITMQ_ADVANCED_CONFIG_FILE", home / "advanced.config"},
                {"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
                 absl::StrCat("+S ", cpus.size(), ":", cpus.size())},
                {"RABBITMQ_SCHEDULER_BUSY_WAIT_THRESHOLD", busy_wait}},
           .prepare = [] { return SetAffinity(0, {0}); }},
          kPort));
  RETURN_IF_ERROR(UnpinPrograms(cpus));
  return broker;
}

}  // namespace pvslice::workloads::amqp
