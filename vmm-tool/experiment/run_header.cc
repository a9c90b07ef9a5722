// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/run_header.h"

#include <sys/utsname.h>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/environment.h"
#include "base/process.h"
#include "control/bpf_scheduler.h"
#include "experiment/cpu_layout.h"
#include "experiment/tuning.h"
#include "host/system_files.h"

namespace pvslice {
namespace {

std::string FirstLine(const absl::StatusOr<std::string>& text) {
  return text.ok() ? text->substr(0, text->find('\n')) : "";
}

std::map<std::string, std::string> Identity(const RunHeader& of) {
  std::map<std::string, std::string> facts = of.environment;
  facts["experiment"] = of.experiment;
  facts["runs"] = absl::StrCat(of.runs);
  facts["seed"] = absl::StrCat(of.seed);
  facts["variants"] = absl::StrJoin(of.variants, ",");
  facts["accelerator"] = of.accelerator;
  facts["the objective"] =
      of.objective.empty()
          ? ""
          : absl::StrCat(of.objective.metric, "=", of.objective.limit);
  for (const CaseInfo& each : of.cases) {
    absl::StrAppend(&facts["cases"], each.name, " ");
    for (const auto& [key, value] : each.settings)
      facts[absl::StrCat(key, " of ", each.name)] = value;
  }
  return facts;
}

}  // namespace

RunHeader MakeHeader(const Plan& plan, const GuestFiles& files,
                     const host::HostSwitches& switches) {
  const Experiment& experiment = plan.experiment;
  const CpuLayout cpus = LayOutCpus(plan);
  const host::BackEnd* back_end = switches.back_end();
  utsname kernel = {};
  uname(&kernel);
  RunHeader header = {
      .experiment = experiment.name,
      .description = experiment.description,
      .throughput_unit = experiment.workload->unit,
      .started =
          absl::FormatTime(absl::RFC3339_sec, absl::Now(), absl::UTCTimeZone()),
      .accelerator = Accelerator(),
      .seed = plan.options.seed,
      .runs = experiment.runs,
      .environment = {
          {"pvslice", PVSLICE_VERSION},
          {"workload", experiment.workload->name},
          {"host_kernel", kernel.release},
          {"host_command_line", FirstLine(ReadFile("/proc/cmdline"))},
          {"host_cpu_model",
           host::Field(ReadFile("/proc/cpuinfo").value_or(""), "model name")},
          {"host_cpus", absl::StrJoin(cpus.guests, ",")},
          {"host_smt",
           FirstLine(ReadFile("/sys/devices/system/cpu/smt/active"))},
          {"host_patched", back_end != nullptr ? "yes" : "no"},
          {"back_end", back_end != nullptr ? back_end->name() : "none"},
          {"qemu", FirstLine(OutputOf({.argv = {files.qemu, "--version"}}))},
          {"guest_kernel_image", files.kernel},
          {"guest_initrd", files.initrd},
          {"launcher", files.launcher ? "libvirt" : "direct"},
          {"guest_command_line", KernelCommandLine({.own = files.own})}}};
  if (switches.all_on().contains("slice_ns"))
    header.environment["kvm.slice_ns"] = switches.all_on().at("slice_ns");
  if (!files.own.disk.empty())
    header.environment["guest_disk"] = files.own.disk;
  if (!LabDescription().empty()) header.environment["lab"] = LabDescription();
  const Programs& programs = experiment.programs;
  for (const auto& [key, argv] : {std::pair{"command", programs.command},
                                  {"server", programs.server},
                                  {"client", programs.client}}) {
    if (!argv.empty()) header.environment[key] = absl::StrJoin(argv, " ");
  }
  if (experiment.served())
    header.environment["client_cpus"] = absl::StrJoin(cpus.clients, ",");
  if (std::ranges::any_of(plan.variants, &Variant::tuned))
    header.environment["tuned"] = plan.options.tuned
                                      ? host::TuningAsText(*plan.options.tuned)
                                      : "searched";
  if (plan.needs_separate_boots() || plan.searches())
    header.environment["boots"] = absl::StrCat(plan.boots());
  header.headline = experiment.headline;
  header.metrics = experiment.metrics;
  header.objective = plan.options.objective;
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
  for (const Variant& variant : plan.variants) {
    header.variants.push_back(variant.name);
    if (variant.mechanisms == 0) continue;
    header.environment["back_end." + variant.name] =
        variant.bpf ? host::kBpfBackEnd : "kernel";
    header.environment["mechanisms." + variant.name] =
        absl::StrJoin(host::MechanismNames(variant.mechanisms), ",");
  }
  for (const Case& each : plan.cases) {
    header.cases.push_back(
        {each.name, AloneCase(plan, each), each.values, each.vms()});
  }
  return header;
}

absl::Status CheckSameRun(const RunHeader& stored, const RunHeader& now) {
  std::map<std::string, std::string> facts = Identity(now);
  for (const auto& [fact, then] : Identity(stored)) {
    if (facts[fact] != then)
      return BadInput(fact, " was \"", then, "\" and is now \"", facts[fact],
                      "\"");
  }
  return absl::OkStatus();
}

}  // namespace pvslice
