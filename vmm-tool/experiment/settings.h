// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of one case, parsed from text whether it came from a file or a
// flag.
#ifndef PVSLICE_EXPERIMENT_SETTINGS_H_
#define PVSLICE_EXPERIMENT_SETTINGS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace pvslice {

// See docs/experiments.md for each.
struct Settings {
  double load = 2;
  int cpus = 4;
  int memory = 256;
  std::string placement = "pinned";
  std::string append;
  std::string cpu_flags;
  int weight = 100;
  double quota = 0;

  std::string neighbour = "busy";
  int neighbour_weight = 100;
  std::string realtime = "off";

  absl::Duration warmup = absl::Milliseconds(200);
  absl::Duration time = absl::Seconds(1);
  int threads = 0;    // 0: one for each vCPU; user-locks has one more.
  int producers = 0;  // 0: half of the threads.
  int consumers = 0;  // Likewise.
  int size = 64;
  int in_flight = 16;
  double rate = 0;
  std::string busy_wait = "none";
  std::string abuse = "all";
};

std::vector<std::string> SettingNames();

// Returns the value as it is spelt in case names and results.
absl::StatusOr<std::string> SetSetting(const std::string& key,
                                       const std::string& value,
                                       Settings* settings);

// Every setting, as text.
std::map<std::string, std::string> Describe(const Settings& settings);

// The one of `choices` that `word` is, in any case; or an error that offers the
// nearest. `what` is a noun, such as "variant".
absl::StatusOr<std::string> Choose(const std::string& what,
                                   const std::string& word,
                                   const std::vector<std::string>& choices);

absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most);

// "300ms", "1.5s", or a bare number of seconds.
absl::StatusOr<absl::Duration> ParseTime(const std::string& text,
                                         absl::Duration least);

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_SETTINGS_H_
