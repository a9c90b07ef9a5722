// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/runner.h"

#include <iostream>
#include <set>

#include "absl/strings/str_format.h"
#include "base/affinity.h"
#include "base/printable.h"
#include "base/status.h"
#include "control/thread_slice.h"
#include "experiment/bench.h"
#include "experiment/capacity.h"
#include "experiment/run_header.h"
#include "experiment/tuning.h"
#include "results/quantity.h"
#include "results/store.h"
#include "vm/core_scheduling.h"
#include "vm/link.h"

namespace pvslice {
namespace {

absl::Status SaveTrace(const Profile& profile,
                       const std::vector<RequestPath>& slow_requests,
                       const Sample& of, const Path& out,
                       ResultsWriter* writer) {
  std::string name = absl::StrCat(of.case_name.substr(0, 200), "-", of.variant);
  std::replace(name.begin(), name.end(), '/', '-');
  RETURN_IF_ERROR(MakeDirectories(out / "traces"));
  RETURN_IF_ERROR(ReplaceFile(out / "traces" / (name + ".json"),
                              ProfileAsPerfetto(profile)));
  RETURN_IF_ERROR(
      ReplaceFile(out / "traces" / (name + ".txt"),
                  ProfileAsText(profile) + PathsAsText(slow_requests)));
  Timeline timeline = Excerpt(profile);
  timeline.case_name = of.case_name;
  timeline.variant = of.variant;
  return writer->Append(timeline);
}

// Measures whatever of the plan `stored` lacks.
class Runner {
 public:
  Runner(const Plan& plan, const RunOptions& options, Results stored,
         ResultsWriter* writer, Bench* bench)
      : plan_(plan),
        options_(options),
        headline_(HeadlineOf(plan.experiment)),
        stored_(std::move(stored)),
        writer_(writer),
        bench_(bench) {}

  absl::Status Run() {
    std::set<std::tuple<std::string, std::string, int>> finished;
    for (const Sample& sample : stored_.samples) {
      finished.emplace(sample.case_name, sample.variant, sample.run);
      earlier_boots_ = std::max(earlier_boots_, sample.boot);
    }
    for (const std::vector<Trial>& batch : plan_.batches) {
      separate_boots_ = false;
      latest_run_ = 0;
      for (const Trial& trial : batch) {
        if (finished.contains({plan_.cases[trial.case_index].name,
                               plan_.variants[trial.variant_index].name,
                               trial.run}) ||
            IsOutOfReach(plan_, trial, stored_.samples))
          continue;
        RETURN_IF_ERROR(Measure(trial, batch));
      }
      bench_->Clear();
    }
    return absl::OkStatus();
  }

 private:
  // The same for every variant, so that they are sent the same requests. A
  // search's rounds come after the runs.
  uint64_t SeedOf(int run) const {
    return plan_.options.seed * 2 * kMostRuns + run;
  }

  std::string Figure(const Sample& sample) const {
    const auto value = sample.metrics.find(headline_.name);
    return Printable(headline_.title + " " +
                     (value == sample.metrics.end()
                          ? "not reported"
                          : FormatQuantity(value->second, headline_.unit)));
  }

  // The plan's, with what `tuned` stands for in this case.
  absl::StatusOr<std::vector<Variant>> VariantsIn(
      const Case& of, const std::vector<Trial>& batch) {
    std::vector<Variant> variants = plan_.variants;
    for (Variant& variant : variants) {
      if (!variant.tuned) continue;
      ASSIGN_OR_RETURN(const Tuning tuning,
                       TuningOf(of, SearchedCase(plan_, batch)));
      ASSIGN_OR_RETURN(variant, variant.With(tuning.parameters));
    }
    return variants;
  }

  absl::Status Measure(const Trial& trial, const std::vector<Trial>& batch) {
    const Case& of = plan_.cases[trial.case_index];
    ASSIGN_OR_RETURN(const std::vector<Variant> variants,
                     VariantsIn(of, batch));
    const Variant& variant = variants[trial.variant_index];
    separate_boots_ |= NeedSeparateBoots(plan_.experiment, of, variants);
    const int before = std::exchange(latest_run_, trial.run);
    if (separate_boots_ && before > 0 &&
        plan_.BootOf(before) != plan_.BootOf(trial.run))
      bench_->Reboot();
    ASSIGN_OR_RETURN(
        const Observation seen,
        bench_->Observe(of, variant, SeedOf(trial.run), options_.trace));
    ASSIGN_OR_RETURN(Sample sample,
                     MakeSample(plan_.experiment, of, variant, seen));
    sample.run = trial.run;
    sample.boot = earlier_boots_ + seen.boot;
    if (seen.profile && trial.run == 1)
      RETURN_IF_ERROR(SaveTrace(*seen.profile, seen.slow_requests, sample,
                                options_.out, writer_));
    RETURN_IF_ERROR(writer_->Append(sample));
    std::cerr << absl::StrFormat(
        "[%d/%d] %s %s: %s\n", stored_.samples.size() + 1, plan_.samples(),
        Printable(of.name), variant.name, Figure(sample));
    const Objective& objective = plan_.options.objective;
    if (!objective.empty() && !sample.metrics.contains(objective.metric))
      return BadInput("this experiment does not report ",
                      Printable(objective.metric));
    stored_.samples.push_back({.case_name = of.name,
                               .variant = variant.name,
                               .metrics = std::move(sample.metrics)});
    return absl::OkStatus();
  }

  // Stored, or else chosen now.
  absl::StatusOr<Tuning> TuningOf(const Case& of, const Case& searched) {
    if (const auto known =
            std::ranges::find(stored_.tunings, of.name, &Tuning::case_name);
        known != stored_.tunings.end())
      return *known;
    ASSIGN_OR_RETURN(Tuning tuning, Tune(of, searched));
    tuning.case_name = of.name;
    RETURN_IF_ERROR(writer_->Append(tuning));
    std::cerr << "tuned in " << Printable(of.name) << " is "
              << host::TuningAsText(tuning.parameters) << "\n";
    return stored_.tunings.emplace_back(std::move(tuning));
  }

  absl::StatusOr<Tuning> Tune(const Case& of, const Case& searched) {
    if (plan_.options.tuned) return Tuning{.parameters = *plan_.options.tuned};
    ASSIGN_OR_RETURN(Tuning found, Search(of, searched));
    return ConfirmTuning(headline_, std::move(found),
                         [&](const Parameters& parameters, int round) {
                           return Try(of, parameters, round);
                         });
  }

  absl::StatusOr<Tuning> Search(const Case& of, const Case& searched) {
    const TuningSpace space = {.metric = headline_,
                               .base_slice = host::HostHasSwitch(kBaseSlice),
                               .thread_slice = host::HostHasThreadSlices()};
    const TryParameters attempt = [&](const Parameters& parameters, int round) {
      return Try(ForSearch(of), parameters, round);
    };
    if (&of == &searched) {
      if (!space.base_slice)
        std::cerr << "warning: tuned cannot try the base slice: "
                  << host::CheckHostSwitch(kBaseSlice).message() << "\n";
      if (!space.thread_slice)
        std::cerr << "warning: a thread can have its own slice only from Linux "
                     "6.12, so tuned cannot try one\n";
      return SearchTuning(space, attempt);
    }
    ASSIGN_OR_RETURN(const Tuning first, TuningOf(searched, searched));
    // An operator tunes for contention, and tries that when the host is quiet.
    if (!of.contended()) return Tuning{.parameters = first.parameters};
    return RunOffTuning(space, first, attempt);
  }

  absl::StatusOr<std::optional<Sample>> Try(const Case& of,
                                            const Parameters& parameters,
                                            int round) {
    ASSIGN_OR_RETURN(const Variant variant, Variant().With(parameters));
    ASSIGN_OR_RETURN(
        const Observation seen,
        bench_->Observe(of, variant, SeedOf(kMostRuns + round), false));
    const absl::StatusOr<Sample> sample =
        MakeSample(plan_.experiment, of, variant, seen);
    if (absl::IsOutOfRange(sample.status())) return std::nullopt;
    RETURN_IF_ERROR(sample.status());
    std::cerr << absl::StrFormat("tuning %s with %s: %s\n", Printable(of.name),
                                 host::TuningAsText(parameters),
                                 Figure(*sample));
    return *sample;
  }

  const Plan& plan_;
  const RunOptions& options_;
  const Metric headline_;
  Results stored_;
  ResultsWriter* writer_;
  Bench* bench_;
  int earlier_boots_ = 0;  // Of the run that this one resumes.
  // Within the batch.
  bool separate_boots_ = false;
  int latest_run_ = 0;
};

absl::Status CheckCores(const Plan& plan) {
  RETURN_IF_ERROR(CheckCoreScheduling());
  const CpuLayout cpus = LayOutCpus(plan);
  if (plan.experiment.served() &&
      std::ssize(cpus.clients) < plan.experiment.client_cpus) {
    return CannotRunHere(
        "under core_scheduling the client needs ", plan.experiment.client_cpus,
        " CPUs on cores that no guest uses, and there are ",
        cpus.clients.size(),
        "; give the guests whole cores with taskset, or add --lab");
  }
  if (!cpus.guests_share_a_core) {
    std::cerr << "warning: no two of the guests' CPUs are threads of one core, "
                 "so core_scheduling has no VMs to keep apart; choose the CPUs "
                 "with taskset\n";
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckHost(const Plan& plan) {
  const Experiment& experiment = plan.experiment;
  RETURN_IF_ERROR(CheckKvm());
  if (const size_t have = AllowedCpus().size();
      std::cmp_less(have, experiment.total_cpus())) {
    return CannotRunHere(
        "the experiment needs ", experiment.host_cpus, " host CPUs",
        experiment.served()
            ? absl::StrCat(" and ", experiment.client_cpus, " for its client,")
            : "",
        " and there are ", have, "; add --lab to use an emulated host");
  }
  if (plan.uses_core_scheduling()) RETURN_IF_ERROR(CheckCores(plan));
  if (experiment.served()) RETURN_IF_ERROR(CheckLinks());
  ASSIGN_OR_RETURN(host::HostSwitches switches, host::HostSwitches::Acquire());
  for (Variant variant : plan.variants) {
    if (variant.tuned && plan.options.tuned) {
      ASSIGN_OR_RETURN(variant, variant.With(*plan.options.tuned));
    }
    if (variant.thread_slice_ns && !host::HostHasThreadSlices())
      return CannotRunHere(kThreadSlice,
                           " needs Linux 6.12 or later on the host");
    if (variant.bpf) {
      ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open("/"));
      if (const auto why = host::WhyNoBpfScheduler(files))
        return CannotRunHere(
            "the variant ", variant.name, " cannot run: ", *why,
            "; --lab --linux debian-7.3 is an emulated host that can");
    }
    if (variant.needs_patched_host() && switches.back_end() == nullptr)
      return CannotRunHere("the variant ", variant.name,
                           " needs a host kernel with our patches; add --lab "
                           "to use an emulated one");
    RETURN_IF_ERROR(
        switches.Apply(variant.kernel_mechanisms(), variant.parameters));
  }
  return Cgroup::CreateRoot().status();
}

absl::Status RunPlan(const Plan& plan, const RunOptions& options) {
  ASSIGN_OR_RETURN(host::HostSwitches switches, host::HostSwitches::Acquire());
  RunHeader header = MakeHeader(plan, options.files, switches);
  header.environment["traced"] = options.trace ? "yes" : "no";
  Results stored;
  if (options.resume) {
    ASSIGN_OR_RETURN(stored, ReadResults(options.out));
    RETURN_IF_ERROR(WithContext(CheckSameRun(stored.header, header),
                                "cannot resume " + options.out.string()));
  }
  ASSIGN_OR_RETURN(ResultsWriter writer,
                   options.resume ? ResultsWriter::Resume(options.out)
                                  : ResultsWriter::Create(options.out, header));
  ASSIGN_OR_RETURN(const Cgroup root, Cgroup::CreateRoot());
  Bench bench(&plan.experiment, LayOutCpus(plan),
              {options.files, options.out / "logs", options.timeout}, &switches,
              &root);
  return Runner(plan, options, std::move(stored), &writer, &bench).Run();
}

}  // namespace pvslice
