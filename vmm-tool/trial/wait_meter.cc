// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial/wait_meter.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "host/cpu_mask.h"
#include "host/vm_usage.h"
#include "results/metric.h"
#include "trial/traced_meter.h"

namespace pvslice::host {
namespace {

constexpr const char* kMsPerSecond = "ms per second";

// From each thread's totals in /proc, which give sums and means but no tail.
class SchedstatMeter : public WaitMeter {
 public:
  explicit SchedstatMeter(const SystemFiles& files) : files_(files) {}

  const char* name() const override { return "schedstat"; }

  std::vector<MetricDeclaration> Metrics() const override {
    return {{"vcpu_wait", kMsPerSecond, "lower", "the vCPUs' wait for a CPU"},
            {"vcpu_mean_wait", "µs", "lower", "a vCPU's mean wait for a turn"},
            {"io_thread_wait", kMsPerSecond, "lower",
             "the I/O threads' wait for a CPU"},
            {"neighbour_wait", kMsPerSecond, "lower",
             "the neighbours' wait for a CPU"},
            {"worst_neighbour_wait", kMsPerSecond, "lower",
             "the wait of the neighbour that waits most"}};
  }

  // The VM is read last here and first in Stop(), nearest to the caller's
  // clock.
  void Start(const VmProcess& vm, const RunningVms& neighbours) override {
    vm_ = &vm;
    uptime_ = files_.Uptime();
    neighbours_.clear();
    for (const VmProcess* each : neighbours)
      neighbours_.emplace_back(each, ReadUsage(files_, *each, {}));
    io_waits_ = IoThreadWaits();
    usage_ = ReadUsage(files_, vm, {});
  }

  std::map<std::string, double> Stop(double seconds) override {
    const bool live = files_.Uptime() > uptime_;
    const auto since = [&](const VmProcess& vm, const VmUsage& then) {
      return UsageBetween(then, ReadUsage(files_, vm, {}, then), seconds, live);
    };
    const VmUsage own = since(*vm_, usage_);
    std::map<std::string, double> metrics = {
        {"vcpu_wait", 1e3 * own.wait_seconds() / seconds},
        {"cpus_used", own.run_seconds() / seconds}};
    double io_wait_ns = 0;
    for (const auto& [tid, ns] : Increase(io_waits_, IoThreadWaits()))
      io_wait_ns += static_cast<double>(ns);
    metrics["io_thread_wait"] = io_wait_ns / 1e6 / seconds;
    double turns = 0;
    for (const auto& [tid, vcpu] : own.vcpus)
      turns += static_cast<double>(vcpu.times.turns);
    if (turns > 0) metrics["vcpu_mean_wait"] = 1e6 * own.wait_seconds() / turns;
    // The quota that holds it back most. A sum would count nested ones twice.
    for (const auto& [cgroup, throttling] : own.throttling) {
      metrics["throttled"] = std::max(
          metrics["throttled"],
          static_cast<double>(throttling.throttled_ns) / 1e6 / seconds);
    }

    const auto cpus = static_cast<double>(
        ParseCpuMask(files_.Text("sys/devices/system/cpu/online")).count());
    if (cpus > 0) metrics[kCpuShare] = 100 * metrics["cpus_used"] / cpus;
    for (const auto& [vm, then] : neighbours_) {
      const VmUsage usage = since(*vm, then);
      const double wait = 1e3 * usage.wait_seconds() / seconds;
      metrics["neighbour_wait"] += wait;
      if (neighbours_.size() > 1)
        metrics["worst_neighbour_wait"] =
            std::max(metrics["worst_neighbour_wait"], wait);
      if (cpus > 0)
        metrics[kNeighbourCpuShare] +=
            100 * usage.run_seconds() / seconds / cpus;
    }
    return metrics;
  }

  // For 1% of the time that it ran, which waking an idle CPU can cost.
  bool HardlyWaited(
      const std::map<std::string, double>& metrics) const override {
    return metrics.at("vcpu_wait") / 1e3 <= 0.01 * metrics.at("cpus_used");
  }

 private:
  // In ns, by thread: the VMM's main and I/O threads, and since Linux 6.4
  // vhost's.
  Counters IoThreadWaits() const {
    Counters waits;
    for (const int tid :
         files_.ListIds(absl::StrCat("proc/", vm_->pid, "/task"))) {
      if (std::ranges::count(vm_->vcpus, tid, &VcpuThread::tid) > 0) continue;
      if (const auto times = ReadTaskTimes(files_, TaskFolder(vm_->pid, tid)))
        waits[absl::StrCat(tid)] = times->wait_ns;
    }
    return waits;
  }

  const SystemFiles& files_;
  const VmProcess* vm_ = nullptr;
  double uptime_ = 0;
  VmUsage usage_;
  Counters io_waits_;
  std::vector<std::pair<const VmProcess*, VmUsage>> neighbours_;
};

}  // namespace

std::unique_ptr<WaitMeter> MakeWaitMeter(const SystemFiles& files) {
  auto sums = std::make_unique<SchedstatMeter>(files);
  absl::StatusOr<std::unique_ptr<WaitTracer>> tracer = WaitTracer::Start(files);
  if (!tracer.ok()) return sums;
  return MakeTracedMeter(*std::move(tracer), std::move(sums));
}

}  // namespace pvslice::host
