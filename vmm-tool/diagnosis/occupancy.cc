// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/occupancy.h"

#include <algorithm>

namespace pvslice::host {
namespace {

constexpr int kHeaviestOfACause = 4;

void Spread(const CpuList& list, Cause cause, size_t occupant, double run,
            std::vector<CpuOccupancy>& cpus) {
  for (const int number : list) {
    CpuOccupancy& cpu = cpus[number];
    const double part = run / static_cast<double>(list.size());
    cpu.run.of(cause) += part;
    if (cpu.heaviest.empty() || cpu.heaviest.back().first != occupant)
      cpu.heaviest.emplace_back(occupant, 0);
    cpu.heaviest.back().second += part;
  }
}

// Time that /proc/stat counts and no thread accounts for. For one CPU that gap
// is mostly our error in spreading, so only the host's total is believed.
void AddUnseen(const Work& work, std::vector<CpuOccupancy>& cpus) {
  const auto gap = [&](int number, const CpuLoad& load) {
    return load.tasks + load.interrupts + load.stolen -
           cpus[number].run.total();
  };
  double total = 0;
  double positive = 0;
  double busy = 0;
  for (const auto& [number, load] : work.cpus) {
    total += gap(number, load);
    positive += std::max(0.0, gap(number, load));
    busy += load.tasks;
  }
  // The ticks are samples.
  if (total < 0.1 * std::max(1.0, busy)) return;
  for (const auto& [number, load] : work.cpus) {
    cpus[number].run.of(Cause::kUnseen) =
        std::max(0.0, gap(number, load)) * total / positive;
  }
}

void KeepHeaviest(const std::vector<Occupant>& occupants, CpuOccupancy& cpu) {
  std::ranges::sort(cpu.heaviest, std::greater<>(),
                    &std::pair<size_t, double>::second);
  ByCause kept;
  std::erase_if(cpu.heaviest, [&](const std::pair<size_t, double>& one) {
    return ++kept.of(occupants[one.first].cause) > kHeaviestOfACause;
  });
}

}  // namespace

Occupancy::Occupancy(const Survey& survey) : cpus(CpuMask().size()) {
  std::map<int, const SurveyedVm*> by_pid;
  for (const SurveyedVm& vm : survey.vms) by_pid[vm.process.pid] = &vm;
  std::map<std::pair<Cause, std::string>, std::vector<const BusyThread*>> named;
  for (const BusyThread& thread : survey.work.threads) {
    if (by_pid.contains(thread.owner)) {
      own_threads[by_pid.at(thread.owner)].push_back(&thread);
      continue;
    }
    const Cause cause = thread.interrupts ? Cause::kInterrupts
                        : thread.realtime ? Cause::kRealTime
                                          : Cause::kServices;
    named[{cause, thread.process}].push_back(&thread);
  }

  for (const SurveyedVm& vm : survey.vms) {
    const size_t index = occupants.size();
    occupants.push_back({.name = vm.process.name, .vm = &vm});
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      const CpuList& list = vcpu.place.cpus;
      Spread(list, Cause::kOtherVms, index, vcpu.run, cpus);
      for (const int cpu : list) {
        cpus[cpu].vcpu_run += vcpu.run / static_cast<double>(list.size());
        cpus[cpu].vcpu_demand += vcpu.demand / static_cast<double>(list.size());
      }
    }
    for (const BusyThread* thread : own_threads[&vm])
      Spread(thread->cpus, Cause::kOtherVms, index, thread->run, cpus);
  }
  for (const auto& [key, threads] : named) {
    for (const BusyThread* thread : threads)
      Spread(thread->cpus, key.first, occupants.size(), thread->run, cpus);
    occupants.push_back({key.first, key.second, threads[0]->service});
  }
  for (const auto& [cpu, load] : survey.work.cpus) {
    ByCause& run = cpus[cpu].run;
    // What ksoftirqd does is counted both for it and for the CPU.
    run.of(Cause::kInterrupts) =
        std::max(run.of(Cause::kInterrupts), load.interrupts);
    run.of(Cause::kHypervisor) = load.stolen;
    run.of(Cause::kServices) += survey.work.light_threads /
                                static_cast<double>(survey.work.cpus.size());
  }
  AddUnseen(survey.work, cpus);
  for (CpuOccupancy& cpu : cpus) KeepHeaviest(occupants, cpu);
}

double Occupancy::VcpuDemandOn(const CpuList& list) const {
  double demand = 0;
  for (const int cpu : list) demand += cpus[cpu].vcpu_demand;
  return demand;
}

double Occupancy::RunOn(const CpuList& list, Cause cause) const {
  double run = 0;
  for (const int cpu : list) run += cpus[cpu].run.of(cause);
  return run;
}

}  // namespace pvslice::host
