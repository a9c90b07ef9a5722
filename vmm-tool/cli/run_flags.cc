// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/run_flags.h"

#include <iostream>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/guest_flags.h"
#include "cli/lab_flags.h"
#include "cli/subcommands.h"
#include "experiment/cpu_layout.h"
#include "experiment/forecast.h"
#include "experiment/runner.h"
#include "experiment/tuning.h"
#include "experiment/variant.h"
#include "lab/enter.h"
#include "report/compare.h"
#include "results/store.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

// What the flags rule out, whatever the host turns out to be like.
absl::Status CheckPossible(const Plan& plan, const RunFlags& flags,
                           const Workspace& workspace) {
  const Flavour host = flags.lab_options.HostFlavour(workspace);
  ASSIGN_OR_RETURN(const Flavour guest, flags.guest.GuestFlavour(host));
  for (const Variant& variant : plan.variants) {
    for (const auto& [name, value] : variant.parameters)
      RETURN_IF_ERROR(WithContext(CheckSwitchName(name), variant.name));
    if (flags.lab && !host.patched() && variant.needs_patched_host())
      return BadInput("the variant ", variant.name, " needs our host kernel; ",
                      host.name(), " can run --variants stock,tuned");
    if (plan.experiment.own.kernel.empty() && !guest.patched() &&
        variant.pv_guest)
      return BadInput("the variant ", variant.name, " needs our guest kernel; ",
                      guest.name(), " can run --variants stock,tuned,host");
    if (flags.guest.libvirt && !variant.pause_exits)
      return BadInput("libvirt cannot turn PAUSE exits off, as ", variant.name,
                      " needs");
  }
  for (const Case& each : plan.cases) {
    if (flags.guest.libvirt && each.settings.cgroup_depth != 1)
      return BadInput("libvirt makes its own cgroups; leave cgroup_depth out");
  }
  if (!plan.experiment.own.disk.empty() && plan.experiment.own.kernel.empty() &&
      !guest.patched())
    return BadInput(guest.name(),
                    " comes without drivers for a disk; name the disk's own "
                    "kernel and initrd");
  return flags.lab ? flags.lab_options.Validate() : absl::OkStatus();
}

absl::StatusOr<Plan> PlanOf(const RunFlags& flags, const Workspace& workspace,
                            const RunFlags::Shape& shape) {
  ASSIGN_OR_RETURN(
      Experiment experiment,
      LoadExperiment(flags.experiment, workspace.data / "vmm-tool/workloads"));
  const auto count = [](const char* flag,
                        const std::optional<std::string>& text, int most,
                        int* value) {
    if (!text) return absl::OkStatus();
    const absl::StatusOr<int> parsed = ParseInteger(*text, 1, most);
    if (parsed.ok()) *value = *parsed;
    return WithContext(parsed.status(), flag);
  };
  RETURN_IF_ERROR(count("--runs", flags.runs, kMostRuns, &experiment.runs));
  RETURN_IF_ERROR(count("--boots", flags.boots, kMostRuns, &experiment.boots));
  RETURN_IF_ERROR(
      count("--host-cpus", flags.host_cpus, 1024, &experiment.host_cpus));
  if (!flags.variants.empty()) experiment.variants = flags.variants;
  for (const auto& [key, value] : flags.settings) {
    if (value) RETURN_IF_ERROR(Override(key, *value, &experiment));
  }
  for (const std::string& assignment : flags.assignments) {
    const Words parts = absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    if (parts.size() != 2)
      return BadInput("--set takes KEY=VALUE, not \"", assignment, "\"");
    RETURN_IF_ERROR(Override(parts[0], parts[1], &experiment));
  }
  ASSIGN_OR_RETURN(experiment.own, flags.guest.Apply(experiment.own));
  if (!experiment.own.disk.empty() && !experiment.workload->users_programs) {
    return BadInput("the workload \"", experiment.workload->name,
                    "\" would not use the disk; give the experiment a command");
  }
  experiment.variants = experiment.VariantsToRun();
  if (flags.control)
    experiment.variants.push_back(experiment.variants.front() + "#2");
  PlanOptions options = {.seed = static_cast<uint64_t>(flags.seed)};
  if (!flags.tuned.empty()) {
    const absl::StatusOr<Parameters> tuned = host::ParseTuning(flags.tuned);
    RETURN_IF_ERROR(WithContext(tuned.status(), "--tuned"));
    options.tuned = *tuned;
  }
  RETURN_IF_ERROR(shape(&experiment, &options));
  ASSIGN_OR_RETURN(Plan plan, MakePlan(std::move(experiment), options));
  if (options.tuned && std::ranges::none_of(plan.variants, &Variant::tuned))
    return BadInput("--tuned needs the variant tuned");
  RETURN_IF_ERROR(CheckPossible(plan, flags, workspace));
  return plan;
}

absl::StatusOr<Path> ResultsFolder(const RunFlags& flags, const Plan& plan) {
  if (flags.out.empty()) {
    if (flags.resume)
      return BadInput("--resume needs the --out of the run to continue");
    std::string name = plan.experiment.name.substr(0, 100);
    for (char& c : name) c = absl::ascii_isalnum(c) ? c : '-';
    return Resolved("results") /
           (name + absl::FormatTime("-%Y%m%d-%H%M%S", absl::Now(),
                                    absl::LocalTimeZone()));
  }
  RETURN_IF_ERROR(flags.resume ? ReadResults(flags.out).status()
                               : RefuseToOverwrite(flags.out));
  return Resolved(flags.out);
}

absl::StatusOr<int> Measure(const RunFlags& flags,
                            const RunFlags::Shape& shape) {
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::FromEnvironment(flags.guest.flavour));
  ASSIGN_OR_RETURN(const Plan plan, PlanOf(flags, workspace, shape));
  // Once, though the lab plans it all again.
  if (!flags.lab || MustEnterLab(flags.lab)) {
    for (const std::string& warning : WarningsOf(plan))
      std::cerr << "warning: " << warning << "\n";
  }
  RunOptions options = {.resume = flags.resume, .trace = flags.trace};
  ASSIGN_OR_RETURN(options.timeout, ParseTime(flags.timeout, absl::Seconds(1)));
  if (flags.dry_run) {
    std::cout << DescribePlan(plan, flags.lab ? flags.lab_options.speed : 0);
    return 0;
  }
  ASSIGN_OR_RETURN(options.out, ResultsFolder(flags, plan));

  const bool enter_lab = MustEnterLab(flags.lab);
  LabOptions lab = flags.lab_options;
  lab.libvirt = flags.guest.libvirt;
  lab.cpus = LabCpus(plan);
  lab.smt |= plan.uses_core_scheduling();
  lab.memory_mib = PeakMemoryMib(plan) + 1280;
  RETURN_IF_ERROR(enter_lab ? lab.Validate() : CheckHost(plan));
  RETURN_IF_ERROR(AsBadInput(MakeDirectories(options.out)));
  ASSIGN_OR_RETURN(
      options.files,
      flags.guest.Build(workspace, plan.experiment.own,
                        plan.experiment.workload, lab.HostFlavour(workspace)));
  options.files.programs = plan.experiment.programs;

  if (enter_lab) {
    std::cerr << "starting the lab; its figures are emulated\n";
    return EnterLab(workspace, lab,
                    {.folder = options.out,
                     .folder_flag = flags.out.empty() ? "--out" : "",
                     .logs = options.out / "logs"});
  }
  RETURN_IF_ERROR(RunPlan(plan, options));
  ASSIGN_OR_RETURN(const Results results, ReadResults(options.out));
  ASSIGN_OR_RETURN(const std::string comparison, CompareAsText({results}));
  std::cout << comparison << std::flush;
  std::cerr << "the samples are in " << Printable(options.out.string()) << "\n";
  return 0;
}

}  // namespace

absl::StatusOr<int> RunFlags::Run(const Shape& shape) const {
  return Measure(*this, shape);
}

void RunFlags::Declare(Command& command) {
  command.Required("EXPERIMENT", &experiment,
                   "A TOML file, or the name of a shipped experiment");
  command.Suggest("EXPERIMENT", absl::StrSplit(PVSLICE_EXPERIMENTS, ' '));
  command.Flag("--lab", &lab, "Run on the emulated host");
  command.Option("--runs", &runs, "Samples of each variant in each case");
  command.Option(
      "--boots", &boots,
      "Boots of each guest, if the variants cannot share one (default: 5)");
  command.List("--variants", &variants,
               "Of " + absl::StrJoin(VariantNames(), ", ") +
                   "; the first is the baseline");
  command.Suggest("--variants", VariantNames());
  command.Flag("--aa", &control, "Measure the baseline twice, as a control");
  command.List(
      "--tuned", &tuned,
      "KEY=VALUE for what tuned sets, or \"defaults\", in place of a search");
  command.Option("--out", &out,
                 "The results folder (default: results/NAME-DATE-TIME)");
  command.Flag("--resume", &resume, "Continue the interrupted run in --out");
  command.Flag("--trace", &trace,
               "Profile where the vCPUs' time goes, and export traces");
  command.Flag("--dry-run", &dry_run, "Print the plan and stop");
  command.Option(
      "--seed", &seed,
      "Seeds the order of the variants, and the requests (default: 1)");
  command.Option("--host-cpus", &host_cpus,
                 "How many host CPUs the guests share");
  for (const Setting& setting : AllSettings()) {
    if (setting.flag)
      command.Option("--" + setting.name, &settings[setting.name],
                     setting.help);
  }
  command.Option("--set", &assignments,
                 "KEY=VALUE, for any setting of an experiment file");
  guest.Declare(command);
  command.Option(
      "--timeout", &timeout,
      "How much longer than planned a guest may take (default: 30s)");
  AddLabFlags(command, "--lab-", &lab_options);
}

}  // namespace pvslice
