// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/fleet.h"

#include <algorithm>
#include <iostream>

#include "base/affinity.h"
#include "base/interrupt.h"
#include "base/status.h"
#include "control/back_end.h"
#include "vm/core_scheduling.h"

namespace pvslice {
namespace {

absl::StatusOr<Guest> StartInCgroup(VmSpec spec, const Cgroup& root,
                                    int depth) {
  if (spec.launcher) {
    ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm, Vm::Create(spec));
    ASSIGN_OR_RETURN(Cgroup cgroup, Cgroup::OfLibvirtDomain(vm->pid()));
    return Guest{std::move(cgroup), std::move(vm)};
  }
  ASSIGN_OR_RETURN(Cgroup cgroup, root.CreateChild(spec.name));
  ASSIGN_OR_RETURN(spec.cgroup, cgroup.Nest(depth));
  ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm, Vm::Create(spec));
  return Guest{std::move(cgroup), std::move(vm)};
}

// A distribution's kernel goes on working for a while after it has started
// init, which would take a vCPU from the first samples.
absl::Status AwaitQuiet(const Cgroup& guest) {
  constexpr absl::Duration kStep = absl::Milliseconds(10);
  constexpr int kMostSteps = 200;
  absl::Duration used = -kStep;
  for (int step = 0; step < kMostSteps; ++step) {
    ASSIGN_OR_RETURN(const CpuTimes times, guest.Times());
    if (times.used - std::exchange(used, times.used) < kStep / 4) break;
    RETURN_IF_ERROR(Sleep(kStep));
  }
  return absl::OkStatus();
}

}  // namespace

Fleet::Fleet(GuestFiles files, const Cgroup* root, std::vector<int> host_cpus,
             Path logs, absl::Duration timeout, std::vector<int> client_cpus)
    : files_(std::move(files)),
      root_(root),
      host_cpus_(std::move(host_cpus)),
      logs_(std::move(logs)),
      timeout_(timeout),
      client_cpus_(std::move(client_cpus)) {}

absl::StatusOr<Guest> Fleet::Boot(const GuestKind& kind) {
  const std::string role = absl::StrCat(
      kind.seat == 0 ? "measured" : absl::StrCat("neighbour", kind.seat),
      kind.pv_slice ? "-pv" : "", kind.pause_exits ? "" : "-no-ple");
  // No earlier log is overwritten, of this run or of the one that it resumes.
  std::string name = role;
  for (int again = 2; Exists(logs_ / (name + ".log")); ++again)
    name = absl::StrCat(role, "-", again);
  std::cerr << "booting " << name << "\n";

  const bool works = !kind.workload.empty();
  VmSpec spec = {.name = name,
                 .qemu = files_.qemu,
                 .kernel = works ? files_.kernel : files_.neighbour_kernel,
                 .initrd = works ? files_.initrd : files_.neighbour_initrd,
                 .own = works ? files_.own : OwnGuest(),
                 .cpus = kind.cpus,
                 .memory_mib = kind.memory_mib,
                 .append = kind.append,
                 .features = {kind.pv_slice, kind.pause_exits, kind.cpu_flags},
                 .link_device = kind.served ? LinkDevice() : "",
                 .launcher = files_.launcher,
                 .console_log = logs_ / (name + ".log"),
                 .host_cpus = host_cpus_,
                 .boot_timeout = timeout_};
  ASSIGN_OR_RETURN(Guest guest,
                   StartInCgroup(std::move(spec), *root_, kind.cgroup_depth));
  RETURN_IF_ERROR(host::AllowEveryMechanism(guest.vm->pid()));
  if (kind.core_scheduling) RETURN_IF_ERROR(GiveCoreCookie(guest.vm->pid()));
  ASSIGN_OR_RETURN(guest.stats, KvmStats::Attach(guest.vm->pid()));
  std::optional<Link> link;
  if (kind.served) {
    ASSIGN_OR_RETURN(link, Link::Isolate(guest.vm->spec().link_device));
  }
  ASSIGN_OR_RETURN(const event::Ready ready, guest.vm->Boot());
  if (ready.pv_slice != kind.pv_slice) {
    return Failed(name, ": slice extension is ", kind.pv_slice ? "off" : "on",
                  " in the guest, so it would not measure the variant that it "
                  "stands for",
                  kind.pv_slice ? "; a kernel without CONFIG_PARAVIRT_SLICE "
                                  "can run --variants stock,host"
                                : "");
  }
  if (ready.cpus != kind.cpus) {
    return Failed(name, ": the guest has ", ready.cpus, " of its ", kind.cpus,
                  " CPUs online");
  }
  RETURN_IF_ERROR(AwaitQuiet(guest.cgroup));
  guest.works = works;
  if (works) {
    guest.boot = ++boots_;
    RETURN_IF_ERROR(Prepare(kind, link, &guest));
  }
  return guest;
}

absl::Status Fleet::Prepare(const GuestKind& kind,
                            const std::optional<Link>& link,
                            Guest* guest) const {
  request::Prepare prepare = {
      {.workload = kind.workload, .programs = files_.programs}};
  ASSIGN_OR_RETURN(prepare.job.settings,
                   WorkloadNamed(kind.workload).Complete(kind.settings));
  // A server takes several times as long to start as a kernel.
  RETURN_IF_ERROR(guest->vm->Ask(prepare, 6 * timeout_));
  if (!link) return absl::OkStatus();
  const VmSpec& spec = guest->vm->spec();
  ASSIGN_OR_RETURN(
      guest->client,
      Client::Start(
          files_.client,
          [&] { return link->Enter() && SetAffinity(0, client_cpus_); },
          "the client of " + spec.name, spec.console_log));
  return guest->client->Ask(prepare, timeout_);
}

absl::Status Fleet::RunOnly(const std::vector<GuestKind>& kinds) {
  for (auto& [kind, guest] : guests_) {
    const bool wanted =
        std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
    if (wanted == guest.running) continue;
    if (wanted) RETURN_IF_ERROR(guest.vm->Resume());
    RETURN_IF_ERROR(guest.vm->Ask(
        wanted ? Request(request::Thaw()) : request::Freeze(), timeout_));
    if (!wanted) RETURN_IF_ERROR(guest.vm->Pause());
    guest.running = wanted;
  }
  return absl::OkStatus();
}

void Fleet::DismissWorkers() {
  std::erase_if(guests_, [](const auto& one) { return one.second.works; });
}

absl::StatusOr<std::vector<Guest*>> Fleet::Provide(
    const std::vector<GuestKind>& kinds) {
  std::vector<Guest*> guests;
  for (const GuestKind& kind : kinds) {
    if (!guests_.contains(kind)) {
      RETURN_IF_ERROR(RunOnly({}));
      ASSIGN_OR_RETURN(Guest guest, Boot(kind));
      guests_.emplace(kind, std::move(guest));
    }
    guests.push_back(&guests_.at(kind));
  }
  RETURN_IF_ERROR(RunOnly(kinds));
  return guests;
}

}  // namespace pvslice
