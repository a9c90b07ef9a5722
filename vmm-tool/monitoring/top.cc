// SPDX-License-Identifier: GPL-2.0-or-later
#include "monitoring/top.h"

#include <algorithm>

#include "control/back_end.h"
#include "results/kvm_counters.h"

namespace pvslice::host {
namespace {

std::optional<TopRates> RatesOf(const VmUsage& increase, double seconds) {
  // With no thread in common, this is another VM under an old pid.
  if (increase.vcpus.empty() || seconds <= 0) return std::nullopt;
  TopRates rates = {.seconds = seconds,
                    .cpu_percent = 100 * increase.run_seconds() / seconds,
                    .wait_percent = 100 * increase.wait_seconds() / seconds};
  for (const auto& [cgroup, throttling] : increase.throttling) {
    rates.throttled_percent =
        std::max(rates.throttled_percent, 100 * throttling.fraction());
  }
  for (const auto& [name, count] : increase.kvm) {
    rates.per_second[name] = static_cast<double>(count) / seconds;
  }
  return rates;
}

double WaitOf(const TopRow& row) {
  return row.rates ? row.rates->wait_percent : -1;
}

// Only a guest that uses slice extension tells the host when it holds a lock.
bool ReportsItsLocks(const Counters& kvm) {
  return Find(kvm, "holder_preemptions") > 0U ||
         Find(kvm, "slice_requests") > 0U || Find(kvm, "slice_grants") > 0U;
}

std::map<std::string, bool> OfferedTo(const VmProcess& vm,
                                      const BackEnd* back_end,
                                      bool reports_locks) {
  Mechanisms on = 0;
  if (back_end != nullptr) {
    const std::optional<VmPolicy> policy = back_end->PolicyOf(vm.pid);
    on = policy ? policy->effective : back_end->SwitchedOn();
  }
  std::map<std::string, bool> offered;
  for (const Mechanism& mechanism : kMechanisms) {
    if (mechanism.bit != kSlice)
      offered[mechanism.name] = (on & mechanism.bit) != 0;
  }
  const bool extends = (on & kSlice) != 0;
  if (!extends || reports_locks) {
    offered["slice_extension"] = extends;
  } else if (vm.qemu) {
    offered["slice_extension"] = vm.qemu->OffersPvSlice();
  }
  return offered;
}

}  // namespace

Top::Top(const SystemFiles& files, TopDetail detail, WaitTracer* tracer)
    : files_(files), detail_(detail), tracer_(tracer), scanner_(files) {
  for (const KvmCounter& counter : kKvmCounters) {
    if (detail != TopDetail::kTable || counter.in_top)
      counters_.emplace_back(counter.name);
  }
  // The table shows it only where there are no ranked yields.
  if (detail == TopDetail::kTable &&
      (MechanismsOfHost(files.root()) & kRankedYield) != 0)
    std::erase(counters_, "directed_yield_successful");
}

const std::vector<TopRow>& Top::Refresh(absl::Duration now) {
  const double seconds =
      absl::ToDoubleSeconds(now - std::exchange(refreshed_, now));
  const double uptime = files_.Uptime();
  const bool live = uptime > std::exchange(uptime_, uptime);
  const BackEndPtr back_end = FindBackEnd(files_.root());
  std::map<int, TopRow> earlier;
  for (TopRow& row : rows_) earlier[row.pid] = std::move(row);
  rows_.clear();
  const RunningVms vms = scanner_.Scan();
  WaitsByVm traced = tracer_ != nullptr ? tracer_->Read(vms) : WaitsByVm();
  for (const VmProcess* vm : vms) {
    const TopRow& before = earlier[vm->pid];
    TopRow row = {vm->name, vm->pid, vm->vcpus.size(),
                  ReadUsage(files_, *vm, {}, before.totals)};
    row.totals.kvm = back_end ? back_end->CountersOf(*vm, counters_)
                              : ReadKvmCounters(files_, *vm, counters_);
    row.id = vm->identity.id;
    row.uuid = vm->identity.uuid;
    const bool reports = ReportsItsLocks(row.totals.kvm);
    if (!reports) row.totals.kvm.erase("holder_preemptions");
    if (detail_ == TopDetail::kEverything)
      row.mechanisms = OfferedTo(*vm, back_end.get(), reports);
    const VmUsage increase =
        UsageBetween(before.totals, row.totals, seconds, live);
    row.rates = RatesOf(increase, seconds);
    if (traced.contains(vm->pid)) row.traced = std::move(traced.at(vm->pid));
    if (row.rates && row.traced && before.traced) {
      row.rates->p99_wait =
          row.traced->Since(*before.traced).histogram.Quantile(0.99);
    }
    if (std::ranges::any_of(increase.vcpus, [](const auto& vcpu) {
          return vcpu.second.frozen;
        })) {
      row.longest_stall = row.frozen_seconds = before.frozen_seconds + seconds;
    }
    if (detail_ == TopDetail::kEverything) {
      for (const VcpuThread& vcpu : vm->vcpus) {
        row.longest_stall =
            std::max(row.longest_stall, ReadLongestWait(files_, vcpu.task));
      }
    }
    rows_.push_back(std::move(row));
  }
  std::stable_sort(
      rows_.begin(), rows_.end(),
      [](const TopRow& a, const TopRow& b) { return WaitOf(a) > WaitOf(b); });
  return rows_;
}

}  // namespace pvslice::host
