// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps a host doing what its policy file says, as VMs start and the file
// changes.
#ifndef PVSLICE_CONTROL_POLICY_WATCHER_H_
#define PVSLICE_CONTROL_POLICY_WATCHER_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "control/policy_apply.h"

namespace pvslice::host {

// Whether it is known that no process has a PolicyWatcher for this host.
bool PolicyIsUnwatched(const Path& root);

class PolicyWatcher {
 public:
  // Between steps. A new VM gets its policy at the next one.
  static constexpr absl::Duration kPause = absl::Milliseconds(500);

  explicit PolicyWatcher(const SystemFiles& files)
      : files_(files), scanner_(files, VmScanner::Follow::kNewVms) {}

  // Gives lines for the log: what it changed, and each trouble once. It fails
  // only if it can do nothing at all.
  absl::StatusOr<std::vector<std::string>> Step();

 private:
  // What a rule or a thread's slice depends on, and can change in a VM's life:
  // whether it has a limit, and its number of vCPUs.
  using VmFacts = std::pair<bool, size_t>;

  // Whether `file_` has changed.
  bool ReadAgain();
  void KeepStopped();
  RunningVms NewOrChanged(const RunningVms& all);
  void Complain(const std::string& line);
  void Complain(const absl::Status& status);

  const SystemFiles& files_;
  Fd presence_;  // A shared lock, for PolicyIsUnwatched().
  VmScanner scanner_;
  std::optional<std::string> last_read_;
  std::optional<std::string> last_parsed_;
  std::optional<PolicyFile> file_;        // The last good one.
  std::map<std::string, VmFacts> known_;  // By VmProcess::key().
  bool stopped_ = false;
  bool lacked_kvm_ = false;
  std::string back_end_;  // Its name at the last step.
  bool postponed_ = false;
  std::set<std::string> complaints_;  // Since the file last changed.
  std::vector<std::string> log_;
};

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_POLICY_WATCHER_H_
