// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/vm_usage.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace pvslice::host {
namespace {

double TotalSeconds(const VmUsage& usage, uint64_t TaskTimes::* nanoseconds) {
  double total = 0;
  for (const auto& [tid, vcpu] : usage.vcpus) {
    total += static_cast<double>(vcpu.times.*nanoseconds);
  }
  return total / 1e9;
}

// On a nohz_full CPU, only the ticks of a running task advance steadily.
bool StoodStill(const VcpuTimes& then, const VcpuTimes& now) {
  return then.times.run_ns == now.times.run_ns && then.stat && now.stat &&
         then.stat->runnable && now.stat->runnable &&
         then.stat->run_ticks == now.stat->run_ticks;
}

}  // namespace

double VmUsage::run_seconds() const {
  return TotalSeconds(*this, &TaskTimes::run_ns);
}
double VmUsage::wait_seconds() const {
  return TotalSeconds(*this, &TaskTimes::wait_ns);
}

Counters ReadKvmCounters(const SystemFiles& files, const VmProcess& vm,
                         const std::vector<std::string>& names) {
  Counters counters;
  if (vm.stats_folder.empty()) return counters;
  // Opened afresh each time: an open one would keep a dead VM in memory.
  for (const std::string& name : names) {
    if (const auto count =
            files.Number(absl::StrCat(vm.stats_folder, "/", name)))
      counters[name] = *count;
  }
  return counters;
}

VmUsage ReadUsage(const SystemFiles& files, const VmProcess& vm,
                  const std::vector<std::string>& kvm_counters,
                  const VmUsage& earlier) {
  VmUsage usage;
  for (const VcpuThread& vcpu : vm.vcpus) {
    const std::optional<TaskTimes> times = ReadTaskTimes(files, vcpu.task);
    if (!times) continue;
    VcpuTimes& now = usage.vcpus[vcpu.tid] = {vcpu.name, *times};
    const auto then = earlier.vcpus.find(vcpu.tid);
    if (then == earlier.vcpus.end() ||
        then->second.times.run_ns == times->run_ns) {
      now.stat = ReadTaskStat(files, vcpu.task);
    }
  }
  for (const auto& [cgroup, quota] : vm.quotas) {
    if (const auto throttling = ReadThrottling(files, cgroup)) {
      usage.throttling[cgroup] = *throttling;
    }
  }
  usage.kvm = ReadKvmCounters(files, vm, kvm_counters);
  return usage;
}

VmUsage UsageBetween(const VmUsage& from, const VmUsage& to, double seconds,
                     bool live) {
  const auto whole = static_cast<uint64_t>(std::max(0.0, seconds) * 1e9);
  VmUsage usage = {.kvm = Increase(from.kvm, to.kvm)};
  for (const auto& [tid, now] : to.vcpus) {
    if (!from.vcpus.contains(tid)) continue;
    const VcpuTimes& then = from.vcpus.at(tid);
    VcpuTimes& rise = usage.vcpus[tid] = now;
    rise.frozen = live && StoodStill(then, now);
    // A wait that ended in this interval may have begun long before it.
    rise.times = {Increase(then.times.run_ns, now.times.run_ns),
                  rise.frozen ? whole
                              : std::min(whole, Increase(then.times.wait_ns,
                                                         now.times.wait_ns)),
                  Increase(then.times.turns, now.times.turns)};
    if (then.stat && now.stat) {
      rise.stat->major_faults =
          Increase(then.stat->major_faults, now.stat->major_faults);
    }
  }
  for (const auto& [cgroup, now] : to.throttling) {
    if (!from.throttling.contains(cgroup)) continue;
    const Throttling& then = from.throttling.at(cgroup);
    usage.throttling[cgroup] = {
        Increase(then.periods, now.periods),
        Increase(then.throttled_periods, now.throttled_periods),
        Increase(then.throttled_ns, now.throttled_ns)};
  }
  return usage;
}

}  // namespace pvslice::host
