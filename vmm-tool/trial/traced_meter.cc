// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial/traced_meter.h"

#include <algorithm>

namespace pvslice::host {
namespace {

constexpr const char* kWaitP99 = "wait_p99";
constexpr const char* kWaitP999 = "wait_p999";
constexpr const char* kNeighbourWaitP99 = "worst_neighbour_wait_p99";

class TracedMeter : public WaitMeter {
 public:
  TracedMeter(std::unique_ptr<WaitTracer> tracer,
              std::unique_ptr<WaitMeter> sums)
      : tracer_(std::move(tracer)), sums_(std::move(sums)) {}

  const char* name() const override { return "bpf"; }

  std::vector<MetricDeclaration> Metrics() const override {
    std::vector<MetricDeclaration> metrics = sums_->Metrics();
    metrics.insert(metrics.begin(),
                   {{kWaitP99, "µs", "lower", "the p99 wait for a CPU"},
                    {kWaitP999, "µs", "lower", "the p99.9 wait for a CPU"},
                    {kNeighbourWaitP99, "µs", "lower",
                     "the highest p99 wait of a neighbour"}});
    return metrics;
  }

  // The sums are divided by the caller's time, so they are read nearest to it.
  void Start(const VmProcess& vm, const RunningVms& neighbours) override {
    vms_ = neighbours;
    vms_.push_back(&vm);
    before_ = tracer_->Read(vms_);
    sums_->Start(vm, neighbours);
  }

  std::map<std::string, double> Stop(double seconds) override {
    std::map<std::string, double> metrics = sums_->Stop(seconds);
    metrics.merge(TailMetrics(vms_.back()->pid, before_, tracer_->Read(vms_)));
    return metrics;
  }

  bool HardlyWaited(
      const std::map<std::string, double>& metrics) const override {
    return sums_->HardlyWaited(metrics);
  }

 private:
  std::unique_ptr<WaitTracer> tracer_;
  std::unique_ptr<WaitMeter> sums_;
  RunningVms vms_;  // The VM on trial is the last.
  WaitsByVm before_;
};

}  // namespace

std::map<std::string, double> TailMetrics(int pid, const WaitsByVm& before,
                                          const WaitsByVm& after) {
  std::map<std::string, double> metrics;
  for (const auto& [vm, now] : after) {
    if (!before.contains(vm)) continue;
    const WaitHistogram waits = now.Since(before.at(vm)).histogram;
    // A VM that kept its CPUs throughout has no waits, which is the best case.
    const auto microseconds = [&](double fraction) {
      return 1e6 * waits.Quantile(fraction).value_or(0);
    };
    if (vm == pid) {
      metrics[kWaitP99] = microseconds(0.99);
      metrics[kWaitP999] = microseconds(0.999);
    } else {
      double& worst = metrics[kNeighbourWaitP99];
      worst = std::max(worst, microseconds(0.99));
    }
  }
  return metrics;
}

std::unique_ptr<WaitMeter> MakeTracedMeter(std::unique_ptr<WaitTracer> tracer,
                                           std::unique_ptr<WaitMeter> sums) {
  return std::make_unique<TracedMeter>(std::move(tracer), std::move(sums));
}

}  // namespace pvslice::host
