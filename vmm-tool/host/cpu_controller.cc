// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/cpu_controller.h"

#include <bpf/bpf.h>
#include <sys/stat.h>

#include <algorithm>

#include "../../host-kvm/scx/interface.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bpf/object.h"

namespace pvslice::host {
namespace {

bool ListsCpu(absl::string_view controllers) {
  return absl::StrContains(absl::StrCat(",", controllers, ","), ",cpu,");
}

std::vector<std::string> WithAncestors(const std::string& mount,
                                       absl::string_view path) {
  std::vector<std::string> cgroups = {mount};
  for (const absl::string_view name :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (name == "..") return {};  // Outside our cgroup namespace.
    cgroups.push_back(absl::StrCat(cgroups.back(), "/", name));
  }
  std::reverse(cgroups.begin(), cgroups.end());
  return cgroups;
}

}  // namespace

CgroupMounts FindCgroupMounts(const SystemFiles& files) {
  CgroupMounts mounts;
  const std::string table = files.Text("proc/mounts");
  for (const absl::string_view line : absl::StrSplit(table, '\n')) {
    const std::vector<absl::string_view> words = Words(line);
    if (words.size() < 4 || !absl::StartsWith(words[1], "/")) continue;
    const std::string folder(words[1].substr(1));
    if (words[2] == "cgroup2" && mounts.v2.empty()) mounts.v2 = folder;
    if (words[2] == "cgroup" && ListsCpu(words[3])) mounts.v1_cpu = folder;
  }
  // A copy may lack the mount table.
  if (mounts.v2.empty()) mounts.v2 = "sys/fs/cgroup";
  for (const char* usual : {"sys/fs/cgroup/cpu,cpuacct", "sys/fs/cgroup/cpu"}) {
    if (mounts.v1_cpu.empty() && files.Has(usual)) mounts.v1_cpu = usual;
  }
  return mounts;
}

std::vector<std::string> CpuCgroupsOf(const SystemFiles& files,
                                      const CgroupMounts& mounts,
                                      const std::string& task) {
  std::vector<std::string> unified;
  const std::string text = files.Text(task + "/cgroup");
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    if (ListsCpu(parts[1]) && !mounts.v1_cpu.empty()) {
      return WithAncestors(mounts.v1_cpu, parts[2]);
    }
    if (parts[1].empty()) unified = WithAncestors(mounts.v2, parts[2]);
  }
  return unified;
}

std::optional<CpuSetting> ReadQuota(const SystemFiles& files,
                                    const std::string& cgroup) {
  std::string file = cgroup + "/cpu.max";
  std::string text = files.Text(file);
  if (text.empty()) {
    file = cgroup + "/cpu.cfs_quota_us";
    text = files.Text(file);
    if (ParseNumber(text)) {
      text += " " + files.Text(cgroup + "/cpu.cfs_period_us");
    }
  }
  const std::vector<absl::string_view> words = Words(text);
  if (words.size() != 2) return std::nullopt;
  const auto quota = static_cast<double>(ParseNumber(words[0]).value_or(0));
  const auto period = static_cast<double>(ParseNumber(words[1]).value_or(0));
  if (quota == 0 || period == 0) return std::nullopt;
  return CpuSetting{quota / period, file};
}

std::optional<CpuSetting> ReadWeight(const SystemFiles& files,
                                     const std::string& cgroup) {
  for (const char* name : {"/cpu.weight", "/cpu.shares"}) {
    const std::optional<uint64_t> weight = files.Number(cgroup + name);
    if (!weight) continue;
    // An idle cgroup's weight reads as the lowest, and cannot be written.
    const bool idle = *weight <= 3 && files.Number(cgroup + "/cpu.idle") == 1;
    return CpuSetting{static_cast<double>(*weight),
                      cgroup + (idle ? "/cpu.idle" : name)};
  }
  return std::nullopt;
}

double Throttling::fraction() const {
  if (periods == 0) return 0;
  return std::min(1.0, static_cast<double>(throttled_periods) /
                           static_cast<double>(periods));
}

Throttling ReadSchedulerThrottling(int limits, const Path& cgroup) {
  // A cgroup's id is its folder's inode number.
  struct stat folder = {};
  scx_limit limit = {};
  if (limits >= 0 && stat(cgroup.c_str(), &folder) == 0)
    bpf_map_lookup_elem(limits, &folder.st_ino, &limit);
  return {limit.periods, limit.throttled_periods, limit.throttled_ns};
}

std::optional<Throttling> ReadThrottling(const SystemFiles& files,
                                         const std::string& cgroup) {
  Counters stat = files.NamedNumbers(cgroup + "/cpu.stat");
  if (!stat.contains("nr_periods")) return std::nullopt;
  const Throttling ours = ReadSchedulerThrottling(
      OpenPinnedMap(files.root() / kPinnedLimits).get(), files.root() / cgroup);
  // v1 has the first of the two times, and v2 the second.
  return Throttling{stat["nr_periods"] + ours.periods,
                    stat["nr_throttled"] + ours.throttled_periods,
                    stat["throttled_time"] + stat["throttled_usec"] * 1000 +
                        ours.throttled_ns};
}

}  // namespace pvslice::host
