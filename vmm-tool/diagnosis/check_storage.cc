// SPDX-License-Identifier: GPL-2.0-or-later
// A VM's threads sleep on the host's disks.
#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// Of all time. A guest that works its disks hard reaches the first by itself.
constexpr double kOftenOnDisk = 0.3;
constexpr double kMostlyOnDisk = 0.6;

// Of the last ten seconds: "some avg10=12.50 avg60=..."
std::optional<double> RecentPressure(const SystemFiles& files,
                                     const std::string& file) {
  const std::string text = files.Line(file);
  const std::vector<absl::string_view> words = Words(text);
  double percent = 0;
  if (words.size() < 2 ||
      !absl::SimpleAtod(absl::StripPrefix(words[1], "avg10="), &percent) ||
      !(percent >= 0 && percent <= 100))
    return std::nullopt;
  return percent / 100;
}

// The largest part of its life that a thread which sleeps on a disk now has
// spent so. A vCPU does that only for memory, which is another finding.
double DiskDelay(const SystemFiles& files, const SurveyedVm& vm,
                 double uptime) {
  double worst = 0;
  for (const int tid :
       files.ListIds(absl::StrCat("proc/", vm.process.pid, "/task"))) {
    if (vm.usage.vcpus.contains(tid)) continue;
    const TaskStat stat = ReadTaskStat(files, TaskFolder(vm.process.pid, tid));
    const double age =
        uptime * kTicksPerSecond - static_cast<double>(stat.start_ticks);
    if (stat.blocked && age >= kTicksPerSecond)
      worst = std::max(worst, static_cast<double>(stat.disk_ticks) / age);
  }
  return std::min(1.0, worst);
}

std::string OthersOnDisk(const Survey& survey) {
  std::set<int> vms;
  for (const SurveyedVm& vm : survey.vms) vms.insert(vm.process.pid);
  std::set<std::string> names;
  for (const BusyThread& thread : survey.work.threads) {
    if (thread.blocked && !vms.contains(thread.owner))
      names.insert(thread.process);
  }
  if (names.empty()) return "";
  return absl::StrCat(
      " Also busy with I/O: ", JoinFirst({names.begin(), names.end()}, 3), ".");
}

}  // namespace

void CheckStorage(const Survey& survey, Findings& findings) {
  const SystemFiles& files = survey.files;
  std::set<const SurveyedVm*> swapping;
  for (const Finding& finding : findings) {
    if (finding.check == "swapped-out")
      swapping.insert(finding.vms.begin(), finding.vms.end());
  }
  // It saves reading every thread again.
  const bool none_blocked =
      absl::StrContains(files.Text("proc/stat") + "\n", "\nprocs_blocked 0\n");
  const double uptime = files.Uptime();
  Vms vms;
  double worst = 0;
  for (const SurveyedVm& vm : survey.vms) {
    std::optional<double> stalled;
    if (!vm.own_cgroup.empty())
      stalled = RecentPressure(files, vm.own_cgroup + "/io.pressure");
    if (!stalled) stalled = none_blocked ? 0 : DiskDelay(files, vm, uptime);
    if (*stalled < kOftenOnDisk || swapping.contains(&vm)) continue;
    vms.push_back(&vm);
    worst = std::max(worst, *stalled);
  }
  if (vms.empty()) return;
  findings.push_back(
      {"slow-storage",
       worst >= kMostlyOnDisk ? Severity::kProblem : Severity::kAdvice, vms,
       absl::StrFormat("The VM's threads sleep on disk I/O for up to %.0f%% of "
                       "the time, however many CPUs are idle.%s",
                       100 * worst, OthersOnDisk(survey)),
       "Find the busy disk with iostat -x, and its heaviest user with iotop. "
       "Limit that (io.max of its cgroup, or a backup's bandwidth limit), or "
       "move the VM's disks to other storage."});
}

}  // namespace pvslice::host
