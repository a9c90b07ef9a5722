// SPDX-License-Identifier: GPL-2.0-or-later
#include "scheduler/scheduler.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "../../host-kvm/scx/interface.h"
#include "base/status.h"
#include "host/cpu_mask.h"
#include "host/topology.h"
#include "host/weight_mode.h"

PVSLICE_EMBEDDED_BPF(SchedulerObject, scheduler)

namespace pvslice::host {
namespace {

// The kernel's BPF_F_LINK and BPF_STRUCT_OPS, which Debian 12's headers lack.
constexpr uint32_t kMapNeedsLink = 1U << 13;
constexpr int kAttachStructOps = 44;

constexpr const char* kCoreSchedulingWatch = "on_core_scheduling";

// The fair class's default base slice.
uint32_t TurnNs(const SystemFiles& files) {
  return 700'000 * std::bit_width(std::clamp<size_t>(
                       Topology::Read(files).online.count(), 1, 8));
}

scx_weight_mode ForScheduler(WeightMode mode) {
  switch (mode) {
    case WeightMode::kUp:
    case WeightMode::kConcur:
      return SCX_WEIGHT_PER_BUSY_CPU;
    case WeightMode::kMax:
      return SCX_WEIGHT_PER_CPU;
    case WeightMode::kTasks:
      return SCX_WEIGHT_PER_THREAD;
    case WeightMode::kSmp:
      break;
  }
  return SCX_WEIGHT_ONCE;
}

bool KernelHasFunction(const btf* types, const char* name) {
  return types != nullptr &&
         btf__find_by_name_kind(types, name, BTF_KIND_FUNC) > 0;
}

}  // namespace

std::vector<int> CacheRing(const SystemFiles& files, int cpus) {
  const CpuMask online = Topology::Read(files).online;
  std::vector<int> ring(cpus);
  for (int cpu = 0; cpu < cpus; ++cpu) {
    ring[cpu] = cpu;
    if (!online[cpu]) continue;
    // The last level is the one that most CPUs share.
    const std::string caches =
        absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/cache/");
    CpuMask shared;
    for (const std::string& cache : files.List(caches))
      shared |= ParseCpuMask(files.Text(caches + cache + "/shared_cpu_list"));
    const CpuList near = ListCpus(shared.any() ? shared & online : online);
    const auto next = std::ranges::upper_bound(near, cpu);
    if (!near.empty()) ring[cpu] = next == near.end() ? near.front() : *next;
  }
  return ring;
}

absl::StatusOr<std::unique_ptr<Scheduler>> Scheduler::Load(
    const SystemFiles& files) {
  if (const auto why = WhyNoBpfScheduler(files)) return CannotRunHere(*why);
  const int cpus = libbpf_num_possible_cpus();
  if (cpus < 1 || cpus > SCX_MAX_CPUS)
    return CannotRunHere("the scheduler handles up to ", SCX_MAX_CPUS,
                         " CPUs, and this host can have ", cpus);
  ASSIGN_OR_RETURN(BpfObject object,
                   BpfObject::Open(SCX_NAME, SchedulerObject()));
  const auto program = [&](const char* name) {
    return bpf_object__find_program_by_name(object.get(), name);
  };
  btf* types = btf__load_vmlinux_btf();
  const scx_host host = {
      .turn_ns = TurnNs(files),
      .cpus = static_cast<uint32_t>(cpus),
      .old_names = !KernelHasFunction(types, "scx_bpf_dsq_insert")};
  const bool has_cores = KernelHasFunction(types, "sched_core_share_pid");
  btf__free(types);
  // It is a link that ends the scheduler when this process dies.
  if (bpf_map__set_map_flags(object.Map("ops"), kMapNeedsLink) != 0 ||
      bpf_map__set_initial_value(object.Map(".rodata.host"), &host,
                                 sizeof(host)) != 0 ||
      bpf_map__set_max_entries(object.Map("cpus"), cpus) != 0 ||
      bpf_map__set_max_entries(object.Map("timers"), cpus) != 0 ||
      bpf_program__set_flags(program("on_init"), BPF_F_SLEEPABLE) != 0 ||
      bpf_program__set_autoload(program(kCoreSchedulingWatch), has_cores) != 0)
    return ErrnoFailed("cannot prepare the scheduler");
  RETURN_IF_ERROR(object.Load());
  if (has_cores) RETURN_IF_ERROR(object.Attach(kCoreSchedulingWatch));
  return std::unique_ptr<Scheduler>(new Scheduler(files, std::move(object)));
}

Scheduler::~Scheduler() {
  Stop();
  bpf_link__destroy(registration_);
}

absl::Status Scheduler::Write(const char* map, int key,
                              const void* value) const {
  if (bpf_map_update_elem(bpf_map__fd(object_.Map(map)), &key, value,
                          BPF_ANY) != 0)
    return ErrnoFailed(absl::StrCat("cannot write the scheduler's map ", map));
  return absl::OkStatus();
}

absl::Status Scheduler::ClearState() const {
  const bpf_map* cpus = object_.Map("cpus");
  const std::string zeroes(bpf_map__value_size(cpus), '\0');
  for (int cpu = 0; std::cmp_less(cpu, bpf_map__max_entries(cpus)); ++cpu)
    RETURN_IF_ERROR(Write("cpus", cpu, zeroes.data()));
  const scx_ending none = {};
  return Write(".data.ending", 0, &none);
}

absl::Status Scheduler::Register() {
  bpf_map* ops = object_.Map("ops");
  if (registration_ == nullptr) {
    registration_ = bpf_map__attach_struct_ops(ops);
    if (registration_ == nullptr)
      return ErrnoFailed("cannot start the scheduler");
    // libbpf 1.1 only fills the map in. Later ones make the first link too.
    if (libbpf_major_version() > 1 || libbpf_minor_version() > 1) {
      link_ = Fd(bpf_link__fd(registration_));
      bpf_link__disconnect(registration_);
      return absl::OkStatus();
    }
  }
  const int link =
      bpf_link_create(bpf_map__fd(ops), 0,
                      static_cast<bpf_attach_type>(kAttachStructOps), nullptr);
  if (link < 0) return ErrnoFailed("cannot start the scheduler");
  link_ = Fd(link);
  return absl::OkStatus();
}

absl::Status Scheduler::Start() {
  if (const auto why = WhyNoBpfScheduler(files_)) return CannotRunHere(*why);
  ring_ = CacheRing(files_, libbpf_num_possible_cpus());
  RETURN_IF_ERROR(ClearState());
  RETURN_IF_ERROR(Apply(choices_));
  RETURN_IF_ERROR(Register());
  const std::optional<SchedulerEnding> ending = Ending();
  if (!ending || ending->cause == SchedulerEnding::Cause::kHotplug)
    return absl::OkStatus();
  Stop();
  return ending->cause == SchedulerEnding::Cause::kCoreScheduling
             ? CannotRunHere(ending->why)
             : Failed(ending->why);
}

void Scheduler::Stop() { link_.Close(); }

std::optional<SchedulerEnding> Scheduler::Ending() const {
  const int key = 0;
  scx_ending ending = {};
  bpf_map_lookup_elem(bpf_map__fd(object_.Map(".data.ending")), &key, &ending);
  if (ending.kind == 0) return std::nullopt;
  using enum SchedulerEnding::Cause;
  if (ending.code == SCX_CODE_CORE_SCHEDULING) {
    return {{kCoreScheduling,
             "a process uses core scheduling, beside which this scheduler "
             "cannot keep weights, and sched_ext has hung some kernels"}};
  }
  return {{(ending.code & SCX_CODE_RESTART) != 0 ? kHotplug : kOther,
           absl::StrCat(ending.reason, *ending.message != '\0' ? ": " : "",
                        ending.message)}};
}

absl::Status Scheduler::Apply(const SchedulerChoices& choices) {
  for (const auto& [pid, policy] : choices.by_pid) {
    const Mechanisms effective = Effective(policy, kBpfMechanisms);
    RETURN_IF_ERROR(Write("choices", pid, &effective));
  }
  for (const auto& [pid, policy] : choices_.by_pid) {
    if (!choices.by_pid.contains(pid))
      bpf_map_delete_elem(bpf_map__fd(object_.Map("choices")), &pid);
  }
  choices_ = choices;
  scx_settings settings = {
      .default_policy = Effective(choices.host_default, kBpfMechanisms),
      .weight_mode = ForScheduler(ReadWeightMode(files_)),
      .smt = files_.Number("sys/devices/system/cpu/smt/active") != 0};
  std::ranges::copy(ring_, settings.near);
  return Write(".data.settings", 0, &settings);
}

int Scheduler::limits() const { return bpf_map__fd(object_.Map("limits")); }

int Scheduler::vms() const { return bpf_map__fd(object_.Map("vms")); }

}  // namespace pvslice::host
