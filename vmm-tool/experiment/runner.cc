// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/runner.h"

#include <sys/utsname.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/affinity.h"
#include "base/status.h"
#include "experiment/switches.h"
#include "experiment/trial.h"
#include "host/system_files.h"
#include "lab/lab.h"
#include "results/store.h"

namespace pvslice {
namespace {

using SampleKey = std::tuple<std::string, std::string, int>;

std::string FirstLine(const absl::StatusOr<std::string>& text) {
  return text.ok() ? text->substr(0, text->find('\n')) : "";
}

std::vector<int> HostCpus(const Plan& plan) {
  return AllowedCpus(plan.experiment.host_cpus);
}

RunHeader MakeHeader(const Plan& plan, const GuestFiles& files,
                     const HostSwitches& switches) {
  const Experiment& experiment = plan.experiment;
  utsname kernel = {};
  uname(&kernel);
  RunHeader header = {
      .experiment = experiment.name,
      .description = experiment.description,
      .throughput_unit = WorkloadUnits().at(experiment.workload),
      .started =
          absl::FormatTime(absl::RFC3339_sec, absl::Now(), absl::UTCTimeZone()),
      .accelerator = LabAccelerator().empty() ? "kvm" : LabAccelerator(),
      .seed = plan.seed,
      .runs = experiment.runs,
      .environment = {
          {"pvslice", PVSLICE_VERSION},
          {"workload", experiment.workload},
          {"host_kernel", kernel.release},
          {"host_command_line", FirstLine(ReadFile("/proc/cmdline"))},
          {"host_cpu_model",
           host::Field(ReadFile("/proc/cpuinfo").value_or(""), "model name")},
          {"host_cpus", absl::StrJoin(HostCpus(plan), ",")},
          {"host_smt",
           FirstLine(ReadFile("/sys/devices/system/cpu/smt/active"))},
          {"host_patched", HostIsPatched() ? "yes" : "no"},
          {"kvm.slice_ns", switches.slice_ns()},
          {"qemu", FirstLine(OutputOf({.argv = {files.qemu, "--version"}}))},
          {"guest_kernel_image", files.kernel},
          {"guest_initrd", files.initrd},
          {"launcher", files.launcher ? "libvirt" : "direct"},
          {"guest_command_line", KernelCommandLine({.own = files.own})}}};
  if (!files.own.disk.empty())
    header.environment["guest_disk"] = files.own.disk;
  if (!LabDescription().empty()) header.environment["lab"] = LabDescription();
  if (!experiment.command.empty())
    header.environment["command"] = absl::StrJoin(experiment.command, " ");
  for (const auto& [module, name] : {std::pair{"kvm", "halt_poll_ns"},
                                     {"kvm_amd", "pause_filter_count"},
                                     {"kvm_amd", "avic"},
                                     {"kvm_intel", "ple_window"},
                                     {"kvm_intel", "enable_apicv"}}) {
    const std::string value =
        FirstLine(ReadFile(Path("/sys/module") / module / "parameters" / name));
    if (!value.empty())
      header.environment[absl::StrCat(module, ".", name)] = value;
  }
  for (const Variant& variant : plan.variants)
    header.variants.push_back(variant.name);
  for (const Case& each : plan.cases) {
    header.cases.push_back(
        {each.name, AloneCase(plan, each), Describe(each.settings)});
  }
  return header;
}

// The samples that are stored already, if they are of this same run.
absl::StatusOr<std::set<SampleKey>> Finished(const RunHeader& header,
                                             const Path& out) {
  ASSIGN_OR_RETURN(const Results stored, ReadResults(out));
  const auto identity = [](const RunHeader& of) {
    std::map<std::string, std::string> facts = of.environment;
    facts["experiment"] = of.experiment;
    facts["runs"] = absl::StrCat(of.runs);
    facts["seed"] = absl::StrCat(of.seed);
    facts["variants"] = absl::StrJoin(of.variants, ",");
    facts["accelerator"] = of.accelerator;
    for (const CaseInfo& each : of.cases) {
      absl::StrAppend(&facts["cases"], each.name, " ");
      for (const auto& [key, value] : each.settings)
        facts[absl::StrCat(key, " of ", each.name)] = value;
    }
    return facts;
  };
  std::map<std::string, std::string> now = identity(header);
  for (const auto& [fact, then] : identity(stored.header)) {
    if (now[fact] != then) {
      return BadInput("cannot resume ", out.string(), ": ", fact, " was \"",
                      then, "\" and is now \"", now[fact], "\"");
    }
  }
  std::set<SampleKey> keys;
  for (const Sample& sample : stored.samples)
    keys.emplace(sample.case_name, sample.variant, sample.run);
  return keys;
}

// What is left of `batch`; if that is only rehearsals, nothing.
std::vector<Trial> Remaining(const Plan& plan, std::vector<Trial> batch,
                             const std::set<SampleKey>& finished) {
  std::erase_if(batch, [&](const Trial& trial) {
    return finished.contains({plan.cases[trial.case_index].name,
                              plan.variants[trial.variant_index].name,
                              trial.run});
  });
  if (!batch.empty() && batch.back().run == 0) batch.clear();
  return batch;
}

absl::Status SaveTrace(const Profile& profile, const Sample& of,
                       const Path& out, ResultsWriter* writer) {
  std::string name = absl::StrCat(of.case_name.substr(0, 200), "-", of.variant);
  std::replace(name.begin(), name.end(), '/', '-');
  RETURN_IF_ERROR(MakeDirectories(out / "traces"));
  RETURN_IF_ERROR(ReplaceFile(out / "traces" / (name + ".json"),
                              ProfileAsPerfetto(profile)));
  RETURN_IF_ERROR(
      ReplaceFile(out / "traces" / (name + ".txt"), ProfileAsText(profile)));
  Timeline timeline = Excerpt(profile);
  timeline.case_name = of.case_name;
  timeline.variant = of.variant;
  return writer->Append(timeline);
}

}  // namespace

absl::Status CheckHost(const Plan& plan) {
  RETURN_IF_ERROR(CheckKvm());
  if (const size_t have = HostCpus(plan).size();
      std::cmp_less(have, plan.experiment.host_cpus)) {
    return CannotRunHere("the experiment needs ", plan.experiment.host_cpus,
                         " host CPUs and there are ", have,
                         "; add --lab to use an emulated host");
  }
  ASSIGN_OR_RETURN(HostSwitches switches, HostSwitches::Acquire());
  for (const Variant& variant : plan.variants)
    RETURN_IF_ERROR(switches.Apply(variant));
  return Cgroup::CreateRoot().status();
}

absl::Status RunPlan(const Plan& plan, const RunOptions& options) {
  ASSIGN_OR_RETURN(HostSwitches switches, HostSwitches::Acquire());
  RunHeader header = MakeHeader(plan, options.files, switches);
  header.environment["traced"] = options.trace ? "yes" : "no";
  std::set<SampleKey> finished;
  if (options.resume) {
    ASSIGN_OR_RETURN(finished, Finished(header, options.out));
  }
  ASSIGN_OR_RETURN(ResultsWriter writer,
                   options.resume ? ResultsWriter::Resume(options.out)
                                  : ResultsWriter::Create(options.out, header));
  ASSIGN_OR_RETURN(const Cgroup root, Cgroup::CreateRoot());
  const std::vector<int> cpus = HostCpus(plan);
  Fleet fleet(options.files, &root, cpus, options.out / "logs",
              options.timeout);

  const size_t total =
      plan.cases.size() * plan.variants.size() * plan.experiment.runs;
  size_t done = finished.size();
  for (const std::vector<Trial>& batch : plan.batches) {
    for (const Trial& trial : Remaining(plan, batch, finished)) {
      const Case& of = plan.cases[trial.case_index];
      const Variant& variant = plan.variants[trial.variant_index];
      RETURN_IF_ERROR(switches.Apply(variant));
      ASSIGN_OR_RETURN(const std::vector<Guest*> guests,
                       fleet.Muster(GuestsOf(plan.experiment, of, variant)));
      ASSIGN_OR_RETURN(
          const Observation seen,
          RunTrial(plan.experiment, of, variant, guests, cpus, options.timeout,
                   options.trace && trial.run > 0));
      if (trial.run == 0) continue;
      ASSIGN_OR_RETURN(
          Sample sample,
          MakeSample(of, variant, plan.experiment.host_cpus, seen));
      sample.run = trial.run;
      if (seen.profile && trial.run == 1)
        RETURN_IF_ERROR(SaveTrace(*seen.profile, sample, options.out, &writer));
      RETURN_IF_ERROR(writer.Append(sample));
      std::cerr << absl::StrFormat(
          "[%d/%d] %s %s: %.0f %s\n", ++done, total, of.name, variant.name,
          sample.metrics["throughput"], header.throughput_unit);
    }
    fleet.Dismiss();
  }
  return absl::OkStatus();
}

}  // namespace pvslice
