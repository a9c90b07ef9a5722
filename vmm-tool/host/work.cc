// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/work.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "host/cpu_controller.h"
#include "host/task.h"

namespace pvslice::host {
namespace {

// A lighter thread is not worth reading three more files for.
constexpr double kLightestThread = 0.002;
// Unless it is light because it is kept waiting.
constexpr double kLightestWait = 0.1;

std::map<int, CpuLoad> ReadCpuSeconds(const SystemFiles& files) {
  std::map<int, CpuLoad> cpus;
  const std::string text = files.Text("proc/stat");
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "cpu")) break;
    const std::vector<absl::string_view> words = Words(line);
    int cpu = 0;
    if (words.size() < 9 || line[0] == ' ' ||
        !absl::SimpleAtoi(words[0], &cpu) || cpu < 0 ||
        static_cast<size_t>(cpu) >= CpuMask().size()) {
      continue;
    }
    // user, nice, system, idle, iowait, irq, softirq, steal.
    const auto column = [&](int number) {
      return static_cast<double>(ParseNumber(words[number]).value_or(0)) /
             kTicksPerSecond;
    };
    cpus[cpu] = {column(1) + column(2) + column(3), column(6) + column(7),
                 column(8)};
  }
  return cpus;
}

CpuLoad LoadBetween(const CpuLoad& from, const CpuLoad& to, double seconds) {
  const auto rate = [&](double CpuLoad::* part) {
    return std::clamp((to.*part - from.*part) / seconds, 0.0, 1.0);
  };
  return {rate(&CpuLoad::tasks), rate(&CpuLoad::interrupts),
          rate(&CpuLoad::stolen)};
}

}  // namespace

int ProcessServedBy(absl::string_view thread, int pid) {
  int served = 0;
  return (absl::ConsumePrefix(&thread, "vhost-") ||
          absl::ConsumePrefix(&thread, "kvm-pit/")) &&
                 absl::SimpleAtoi(thread, &served)
             ? served
             : pid;
}

WorkReading::WorkReading(const SystemFiles& files,
                         const std::unordered_set<int>& vcpus)
    : files_(files), cpus_(ReadCpuSeconds(files)) {
  for (const int pid : files.ListIds("proc")) {
    for (const int tid : files.ListIds(absl::StrCat("proc/", pid, "/task"))) {
      if (vcpus.contains(tid)) continue;
      if (const auto times = ReadTaskTimes(files, TaskFolder(pid, tid)))
        threads_[tid] = {pid, times->run_ns, times->wait_ns};
    }
  }
}

void WorkReading::Add(const Topology& topology,
                      const std::map<int, ThreadLoad>& loads,
                      Work& work) const {
  const CgroupMounts mounts = FindCgroupMounts(files_);
  for (const auto& [tid, load] : loads) {
    const auto [run, wait] = load;
    const int pid = threads_.at(tid).pid;
    // We do our reading outside the interval in which the VMs are watched.
    if ((run < kLightestThread && wait < kLightestWait) ||
        (files_.is_own_system() && pid == getpid())) {
      work.light_threads += run;
      continue;
    }
    const std::string task = TaskFolder(pid, tid);
    const TaskStat stat = ReadTaskStat(files_, task);
    BusyThread thread = {
        .owner = pid == tid ? ProcessServedBy(stat.command, pid) : pid,
        .thread = stat.command,
        .process = pid == tid
                       ? stat.command
                       : files_.Line(absl::StrCat("proc/", pid, "/comm")),
        .realtime = stat.realtime(),
        .interrupts = stat.command.starts_with("ksoftirqd/") ||
                      stat.command.starts_with("irq/") ||
                      stat.command.starts_with("napi/"),
        .blocked = stat.blocked,
        .run = std::min(1.0, run),
        .wait = std::min(1.0, wait),
        .cpus = topology.Place(ReadAffinity(files_, task), stat.last_cpu).cpus,
        .cgroups = CpuCgroupsOf(files_, mounts, task)};
    // Nothing preempts a real-time thread that never sleeps, so it stays put.
    if (thread.realtime && run > 0.9 &&
        std::ranges::binary_search(thread.cpus, stat.last_cpu)) {
      thread.cpus = {stat.last_cpu};
    }
    thread.service = Service::Of(thread.cgroups);
    if (const std::string label = thread.service.Label(); !label.empty())
      absl::StrAppend(&thread.process, " (", label, ")");
    work.threads.push_back(std::move(thread));
  }
}

Work WorkReading::SinceStart(const Topology& topology, double uptime) const {
  Work work;
  if (uptime <= 0) return work;
  for (const auto& [cpu, seconds] : cpus_)
    work.cpus[cpu] = LoadBetween({}, seconds, uptime);
  std::map<int, ThreadLoad> loads;
  for (const auto& [tid, thread] : threads_) {
    const auto started = static_cast<double>(
        ReadTaskStat(files_, TaskFolder(thread.pid, tid)).start_ticks);
    const double age_ns =
        1e9 * std::max(1.0, uptime - started / kTicksPerSecond);
    loads[tid] = {static_cast<double>(thread.run_ns) / age_ns,
                  static_cast<double>(thread.wait_ns) / age_ns};
  }
  Add(topology, loads, work);
  return work;
}

Work WorkReading::Since(const WorkReading& earlier, const Topology& topology,
                        double seconds) const {
  Work work;
  for (const auto& [cpu, now] : cpus_) {
    if (earlier.cpus_.contains(cpu))
      work.cpus[cpu] = LoadBetween(earlier.cpus_.at(cpu), now, seconds);
  }
  std::map<int, ThreadLoad> loads;
  for (const auto& [tid, now] : threads_) {
    const auto then = earlier.threads_.find(tid);
    const ThreadRun from =
        then == earlier.threads_.end() ? ThreadRun() : then->second;
    const uint64_t ran = Increase(from.run_ns, now.run_ns);
    const uint64_t waited = Increase(from.wait_ns, now.wait_ns);
    if (ran == 0) continue;
    loads[tid] = {static_cast<double>(ran) / 1e9 / seconds,
                  static_cast<double>(waited) / 1e9 / seconds};
  }
  Add(topology, loads, work);
  return work;
}

}  // namespace pvslice::host
