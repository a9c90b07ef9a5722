// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/bench.h"

#include "experiment/trial.h"

namespace pvslice {

Bench::Bench(const Experiment* experiment, const CpuLayout& cpus,
             const BenchOptions& options, host::HostSwitches* switches,
             const Cgroup* root)
    : experiment_(experiment),
      switches_(switches),
      timeout_(options.timeout),
      cpus_(cpus.guests),
      load_program_(options.files.client),
      fleet_(options.files, root, cpus_, options.logs, options.timeout,
             cpus.clients) {}

absl::Status Bench::ChooseScheduler(const Variant& variant) {
  if (!variant.bpf) {
    if (scheduler_) scheduler_->Stop();
    return absl::OkStatus();
  }
  if (!scheduler_) {
    ASSIGN_OR_RETURN(files_, host::SystemFiles::Open("/"));
    ASSIGN_OR_RETURN(scheduler_, host::Scheduler::Load(*files_));
  }
  RETURN_IF_ERROR(scheduler_->Apply({.host_default = variant.mechanisms}));
  return scheduler_->started() ? absl::OkStatus() : scheduler_->Start();
}

absl::StatusOr<Observation> Bench::Observe(const Case& of,
                                           const Variant& variant,
                                           uint64_t seed, bool trace) {
  RETURN_IF_ERROR(
      switches_->Apply(variant.kernel_mechanisms(), variant.parameters));
  RETURN_IF_ERROR(ChooseScheduler(variant));
  ASSIGN_OR_RETURN(const std::vector<Guest*> guests,
                   fleet_.Provide(GuestsOf(*experiment_, of, variant)));
  TrialSpec trial = {experiment_, of, variant, guests, cpus_, timeout_};
  // A guest's first run pays for page faults and compilation. A neighbour of
  // our own has little of either.
  bool rehearse = false;
  bool briefly = true;
  for (Guest* guest : guests) {
    if (std::exchange(guest->rehearsed, true)) continue;
    rehearse = true;
    briefly &= !guest->works;
  }
  if (rehearse) {
    TrialSpec rehearsal = trial;
    if (briefly)
      rehearsal.of = of.Lasting(absl::ZeroDuration(), absl::Milliseconds(20));
    RETURN_IF_ERROR(RunTrial(rehearsal).status());
  }
  if (of.settings.host_process) {
    if (!host_process_) {
      ASSIGN_OR_RETURN(HostProcess started,
                       HostProcess::Start(load_program_, cpus_));
      host_process_.emplace(std::move(started));
    }
    trial.host_process = &*host_process_;
  }
  trial.seed = seed;
  trial.trace = trace;
  if (variant.bpf) trial.scheduler = scheduler_.get();
  absl::StatusOr<Observation> seen = RunTrial(trial);
  if (const auto ending = variant.bpf ? scheduler_->Ending() : std::nullopt)
    return Failed("the scheduler did not last: ", ending->why);
  return seen;
}

}  // namespace pvslice
