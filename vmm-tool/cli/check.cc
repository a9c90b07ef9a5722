// SPDX-License-Identifier: GPL-2.0-or-later
#include <iostream>
#include <memory>

#include "base/interrupt.h"
#include "base/status.h"
#include "cli/interval.h"
#include "cli/subcommands.h"
#include "diagnosis/diagnosis.h"
#include "host/vm_lookup.h"

namespace pvslice {
namespace {

struct CheckFlags {
  std::vector<std::string> vms;
  std::string root = "/";
  bool json = false;
  std::optional<std::string> interval;
};

absl::StatusOr<int> Check(const CheckFlags& flags) {
  ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open(flags.root));
  // Nothing moves in a copy, so there is nothing to watch.
  ASSIGN_OR_RETURN(const absl::Duration interval,
                   ParseInterval(flags.interval.value_or(
                       files.is_own_system() ? "1" : "0")));
  // A trace has nothing to say of the past, or of a copy.
  absl::StatusOr<std::unique_ptr<host::WaitTracer>> tracer = nullptr;
  if (files.is_own_system() && interval > absl::ZeroDuration())
    tracer = host::WaitTracer::Start(files);
  const host::Surveyor surveyor(files, tracer.ok() ? tracer->get() : nullptr);
  host::Focus focus;
  for (const std::string& word : flags.vms) {
    ASSIGN_OR_RETURN(const host::VmProcess* vm,
                     host::FindVm(surveyor.processes(), word));
    focus.pids.insert(vm->pid);
  }
  const absl::Duration start = surveyor.first_reading_at();
  RETURN_IF_ERROR(Sleep(start + interval - MonotonicNow()));
  host::Survey survey = interval > absl::ZeroDuration()
                            ? surveyor.SinceFirstReading(MonotonicNow() - start)
                            : surveyor.SinceStart();
  survey.tracing = tracer.status();
  std::cout << (flags.json ? DiagnosisAsJson(survey, focus)
                           : DiagnosisAsText(survey, focus));
  return 0;
}

}  // namespace

void AddCheck(Command root) {
  auto flags = std::make_shared<CheckFlags>();
  Command command = root.Subcommand(
      "check", "Say what this host supports and why its VMs are slow");
  command.Option(
      "VM", &flags->vms,
      "The VMs to report on, by name, ID, UUID or PID (default: all)");
  command.Option("--root", &flags->root,
                 "Read a copy of /proc and /sys in this folder");
  command.Flag("--json", &flags->json, "Print JSON");
  command.Option("--interval", &flags->interval,
                 "Seconds to watch the VMs; 0 uses their totals since they "
                 "started (default: 1, or 0 with --root)");
  command.OnRun([flags] { return Check(*flags); });
}

}  // namespace pvslice
