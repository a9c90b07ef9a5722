// SPDX-License-Identifier: GPL-2.0-or-later
// One turn of a workload, as the host asks for it.
#ifndef PVSLICE_PROTOCOL_JOB_H_
#define PVSLICE_PROTOCOL_JOB_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"
#include "protocol/settings.h"

namespace pvslice {

// The two ends of the private link to a guest that serves a client.
inline constexpr const char* kClientAddress = "192.0.2.1";
inline constexpr const char* kGuestAddress = "192.0.2.2";
inline constexpr const char* kLinkPrefix = "/30";

// The programs that an experiment file names.
struct Programs {
  std::vector<std::string> command;  // In the guest, again and again.
  std::vector<std::string> server;   // In the guest, once.
  std::vector<std::string> client;   // Outside it, again and again.
  std::string client_directory;
  int port = 0;  // The server is ready once this is open; 0 not to wait.
  bool json_metrics = false;
};

void Fields(Programs& programs, const auto& field) {
  field("command", programs.command);
  field("server", programs.server);
  field("client", programs.client);
  field("client_directory", programs.client_directory);
  field("port", programs.port);
  field("json_metrics", programs.json_metrics);
}

struct Job {
  std::string workload;
  SettingTexts settings;  // All of the workload's, and no others.
  Programs programs;
  std::string user_lock = "plain";  // See Variant, for this and the next.
  bool wake_q = true;
  uint64_t seed = 0;
  bool until_stopped = false;  // In place of the setting `time`.
};

void Fields(Job& job, const auto& field) {
  field("workload", job.workload);
  field("settings", job.settings);
  field("programs", job.programs);
  field("user_lock", job.user_lock);
  field("wake_q", job.wake_q);
  field("seed", job.seed);
  field("until_stopped", job.until_stopped);
}

// The job's settings as the workload's own struct. No default fills a gap.
template <typename T>
absl::StatusOr<T> SettingsOf(const Job& job) {
  T settings(job.settings);
  RETURN_IF_ERROR(settings.status());
  if (settings.values() == job.settings) return settings;
  return Failed("the host sent other settings than ", job.workload, " has");
}

}  // namespace pvslice

#endif  // PVSLICE_PROTOCOL_JOB_H_
