// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/survey.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/interrupt.h"
#include "control/policy_file.h"

namespace pvslice::host {
namespace {

// A VM also waits when one of its vCPUs lost this much of all time, however
// wide the VM is.
constexpr double kStarvedVcpu = 0.33;

// For a VM with little work. Waking an idle CPU takes less than this stall.
constexpr double kWokenWaitFraction = 0.2;
constexpr double kWokenStallSeconds = 100e-6;
// Many prompt wake-ups can hide a long tail in the mean.
constexpr double kWokenTailSeconds = 500e-6;
constexpr double kWokenCpus = 0.002;  // Both to run and to wait for.

void ReadVm(const SystemFiles& files, SurveyedVm& vm) {
  std::vector<std::string> counters = {"halt_poll_success_ns",
                                       "halt_poll_fail_ns", "nested_run"};
  if (vm.process.qemu && vm.process.qemu->LacksParavirtualTimers())
    counters.insert(counters.end(), {"io_exits", "mmio_exits"});
  vm.usage = ReadUsage(files, vm.process, counters);
  for (SurveyedVcpu& vcpu : vm.vcpus) {
    const auto found = vm.usage.vcpus.find(vcpu.thread.tid);
    if (found != vm.usage.vcpus.end() && !found->second.stat->runnable)
      vcpu.split_locked |= SleepsForSplitLock(files, vcpu.thread.task);
  }
}

Counters ReadHost(const SystemFiles& files) {
  Counters counters = files.NamedNumbers("proc/vmstat");
  // "some avg10=0.00 avg60=0.00 avg300=0.00 total=0"
  const std::string pressure = files.Line("proc/pressure/memory");
  if (const auto words = Words(pressure); words.size() >= 5) {
    counters["memory_stall_usec"] =
        ParseNumber(absl::StripPrefix(words[4], "total=")).value_or(0);
  }
  return counters;
}

Survey FindVms(const SystemFiles& files) {
  const std::string info = files.Text("proc/cpuinfo");
  Survey survey = {.files = files,
                   .back_end = FindBackEnd(files.root()),
                   .seconds = files.Uptime(),
                   .topology = Topology::Read(files),
                   .cpu_flags = absl::StrCat(" ", Field(info, "flags"), " ",
                                             Field(info, "vmx flags"), " ")};
  VmScanner scanner(files);
  for (const VmProcess* process : scanner.Scan()) {
    SurveyedVm& vm = survey.vms.emplace_back(SurveyedVm{*process});
    vm.seconds = std::max(
        0.0, survey.seconds -
                 static_cast<double>(process->start_ticks) / kTicksPerSecond);
    for (const VcpuThread& thread : process->vcpus)
      vm.vcpus.push_back({thread});
  }
  for (const VmProcess* process : scanner.Emulated())
    survey.emulated.push_back({*process});
  return survey;
}

std::unordered_set<int> VcpuThreadsOf(const Survey& survey) {
  std::unordered_set<int> threads;
  for (const SurveyedVm& vm : survey.vms) {
    for (const SurveyedVcpu& vcpu : vm.vcpus) threads.insert(vcpu.thread.tid);
  }
  return threads;
}

void MeasureVcpu(const Survey& survey, const VcpuTimes& seen,
                 const SurveyedVm& vm, SurveyedVcpu& vcpu) {
  const double ran = static_cast<double>(seen.times.run_ns) / 1e9;
  const double waited = static_cast<double>(seen.times.wait_ns) / 1e9;
  // An average since start says little about now; the thread's state is the
  // better guide.
  if (!survey.watched && seen.stat->runnable) {
    vcpu.demand = 1;
  } else if (vm.seconds > 0) {
    vcpu.demand = std::min(1.0, (ran + waited) / vm.seconds);
  }
  if (ran + waited <= 0) return;
  vcpu.run = vcpu.demand * ran / (ran + waited);
  vcpu.wait = vcpu.demand - vcpu.run;
}

void MeasureVm(const Survey& survey, SurveyedVm& vm) {
  const std::string status =
      survey.files.Text(absl::StrCat("proc/", vm.process.pid, "/status"));
  const auto kib = [&](const char* field) {
    return ParseNumber(absl::StripSuffix(Field(status, field), "kB"))
        .value_or(0);
  };
  vm.resident_kib = kib("VmRSS");
  vm.huge_kib = kib("HugetlbPages");
  vm.swapped_kib = kib("VmSwap");
  if (const auto policy = survey.back_end
                              ? survey.back_end->PolicyOf(vm.process.pid)
                              : std::nullopt) {
    vm.mechanisms =
        policy->effective & ~(vm.process.LacksPvSlice() ? kSlice : 0);
  }
  const bool several_cpus = survey.topology.online.count() != 1;
  double turns = 0;
  for (SurveyedVcpu& vcpu : vm.vcpus) {
    int last_cpu = -1;
    if (vm.usage.vcpus.contains(vcpu.thread.tid)) {
      const VcpuTimes& seen = vm.usage.vcpus.at(vcpu.thread.tid);
      MeasureVcpu(survey, seen, vm, vcpu);
      last_cpu = seen.stat->last_cpu;
      turns += static_cast<double>(seen.times.turns);
      vm.frozen_vcpus += seen.frozen ? 1 : 0;
    }
    CpuMask affinity = ReadAffinity(survey.files, vcpu.thread.task);
    if (affinity.none())
      affinity = ParseCpuMask(Field(status, "Cpus_allowed_list"));
    vcpu.place = survey.topology.Place(affinity, last_cpu);
    if (vcpu.place.allowed.count() == 1 && several_cpus)
      vcpu.pinned_to = vcpu.place.cpus[0];
    vm.allowed |= vcpu.place.allowed;
    vm.longest_stall = std::max(
        vm.longest_stall, ReadLongestWait(survey.files, vcpu.thread.task));
    vm.waits |= vcpu.wait >= kStarvedVcpu;
  }
  if (turns > 0) vm.mean_stall = vm.usage.wait_seconds() / turns;
  if (vm.frozen_vcpus > 0)
    vm.longest_stall = std::max(vm.longest_stall.value_or(0), vm.seconds);
  vm.waits |= vm.wait_fraction() >= kWaitFraction &&
              (!survey.watched || vm.wait() >= kBusyWaitCpus);
}

void FindDedicatedVms(Survey& survey) {
  CpuMask used;
  CpuMask shared;
  for (const SurveyedVm& vm : survey.vms) {
    shared |= used & vm.allowed;
    used |= vm.allowed;
  }
  const CpuMask ordinary = survey.topology.online & ~survey.topology.isolated;
  for (SurveyedVm& vm : survey.vms) {
    const bool confined = vm.all_pinned() || (ordinary & ~vm.allowed).any();
    vm.dedicated = confined && (vm.allowed & shared).none() &&
                   vm.allowed.count() >= vm.vcpus.size();
  }
}

// The lowest cgroup above those that libvirt makes for a VM's threads.
std::string CgroupAround(const SurveyedVm& vm) {
  const std::vector<std::string>& cgroups = vm.vcpus[0].thread.cgroups;
  for (size_t i = 0; i + 1 < cgroups.size(); ++i) {
    const std::string name = cgroups[i].substr(cgroups[i].rfind('/') + 1);
    if (name == "libvirt" || name.starts_with("vcpu")) continue;
    return name.ends_with(".slice") ? "" : cgroups[i];
  }
  return "";
}

void FindOwnCgroups(Survey& survey) {
  std::map<std::string, int> members;
  for (SurveyedVm& vm : survey.vms) ++members[vm.own_cgroup = CgroupAround(vm)];
  for (SurveyedVm& vm : survey.vms) {
    if (members[vm.own_cgroup] > 1) vm.own_cgroup.clear();
  }
}

// Throttled vCPUs count as runnable, yet do not compete for CPUs.
void CapDemandAtQuotas(Survey& survey) {
  // Falling order puts a cgroup before its ancestors.
  std::map<std::string, std::pair<double, std::vector<SurveyedVcpu*>>,
           std::greater<>>
      limited;
  for (SurveyedVm& vm : survey.vms) {
    for (SurveyedVcpu& vcpu : vm.vcpus) {
      for (const std::string& cgroup : vcpu.thread.cgroups) {
        if (!vm.process.quotas.contains(cgroup)) continue;
        limited[cgroup].first = vm.process.quotas.at(cgroup).value;
        limited[cgroup].second.push_back(&vcpu);
      }
    }
  }
  for (const auto& [cgroup, limit] : limited) {
    const auto& [quota, vcpus] = limit;
    double wanted = 0;
    for (const SurveyedVcpu* vcpu : vcpus) wanted += vcpu->demand;
    if (wanted <= quota) continue;
    for (SurveyedVcpu* vcpu : vcpus) vcpu->demand *= quota / wanted;
  }
}

void FindIntendedLimits(Survey& survey) {
  const absl::StatusOr<PolicyFile> file = LoadPolicyFile(survey.files.root());
  survey.policy_file = file.status();
  if (!file.ok()) return;
  for (SurveyedVm& vm : survey.vms) {
    if (const Rule* rule = file->RuleIntendingLimitOf(vm.process))
      vm.limit_intended_at = rule->line;
  }
}

Survey Measured(Survey survey) {
  for (SurveyedVm& vm : survey.vms) MeasureVm(survey, vm);
  CapDemandAtQuotas(survey);
  FindDedicatedVms(survey);
  FindOwnCgroups(survey);
  FindIntendedLimits(survey);
  return survey;
}

}  // namespace

double SurveyedVm::run() const {
  double total = 0;
  for (const SurveyedVcpu& vcpu : vcpus) total += vcpu.run;
  return total;
}

double SurveyedVm::wait() const {
  double total = 0;
  for (const SurveyedVcpu& vcpu : vcpus) total += vcpu.wait;
  return total;
}

double SurveyedVm::wait_fraction() const {
  const double waited = usage.wait_seconds();
  return waited > 0 ? waited / (waited + usage.run_seconds()) : 0;
}

std::optional<double> SurveyedVm::p99_wait() const {
  return traced ? traced->histogram.Quantile(0.99) : std::nullopt;
}

bool SurveyedVm::waits_when_woken() const {
  return wait() < kBusyWaitCpus && std::min(run(), wait()) >= kWokenCpus &&
         wait_fraction() >= kWokenWaitFraction &&
         (mean_stall >= kWokenStallSeconds || p99_wait() >= kWokenTailSeconds);
}

bool SurveyedVm::all_pinned() const {
  return std::ranges::all_of(
      vcpus, [](const SurveyedVcpu& vcpu) { return vcpu.pinned_to >= 0; });
}

void AddOnce(Vms& vms, const SurveyedVm& vm) {
  if (vms.empty() || vms.back() != &vm) vms.push_back(&vm);
}

bool Survey::HasCpuFlag(const std::string& flag) const {
  return absl::StrContains(cpu_flags, absl::StrCat(" ", flag, " "));
}

std::optional<double> Survey::PerSecond(const std::string& counter) const {
  const auto count = Find(counters, counter);
  if (!count || seconds <= 0) return std::nullopt;
  return static_cast<double>(*count) / seconds;
}

// The VMs are read last here and first in the second reading, so that the rest
// of our own work is not part of their interval.
Surveyor::Surveyor(const SystemFiles& files, WaitTracer* tracer)
    : tracer_(tracer),
      first_(FindVms(files)),
      vcpu_threads_(VcpuThreadsOf(first_)),
      work_read_at_(MonotonicNow()),
      work_(files, vcpu_threads_),
      waits_(ReadTracer()),
      vms_read_at_(MonotonicNow()) {
  first_.counters = ReadHost(files);
  for (SurveyedVm& vm : first_.vms) ReadVm(files, vm);
}

WaitsByVm Surveyor::ReadTracer() const {
  if (tracer_ == nullptr) return {};
  RunningVms vms;
  for (const SurveyedVm& vm : first_.vms) vms.push_back(&vm.process);
  return tracer_->Read(vms);
}

std::vector<const VmProcess*> Surveyor::processes() const {
  std::vector<const VmProcess*> all;
  for (const auto* vms : {&first_.vms, &first_.emulated}) {
    for (const SurveyedVm& vm : *vms) all.push_back(&vm.process);
  }
  return all;
}

Survey Surveyor::SinceStart() const {
  Survey survey = first_;
  survey.work = work_.SinceStart(survey.topology, survey.seconds);
  return Measured(std::move(survey));
}

Survey Surveyor::SinceFirstReading(absl::Duration elapsed) const {
  const absl::Duration began = MonotonicNow();
  const SystemFiles& files = first_.files;
  const Counters counters = ReadHost(files);
  const bool live = files.Uptime() > first_.seconds;
  const double seconds = absl::ToDoubleSeconds(elapsed);
  std::vector<SurveyedVm> vms;
  for (const SurveyedVm& first : first_.vms) {
    SurveyedVm vm = first;
    ReadVm(files, vm);
    vm.usage = UsageBetween(first.usage, vm.usage, seconds, live);
    vm.seconds = seconds;
    if (files.Has(absl::StrCat("proc/", vm.process.pid)))
      vms.push_back(std::move(vm));
  }
  const WaitsByVm waits = ReadTracer();
  for (SurveyedVm& vm : vms) {
    const int pid = vm.process.pid;
    if (waits_.contains(pid) && waits.contains(pid))
      vm.traced = waits.at(pid).Since(waits_.at(pid));
  }
  const double work_seconds = absl::ToDoubleSeconds(
      vms_read_at_ - work_read_at_ + elapsed + MonotonicNow() - began);
  return Measured({.files = files,
                   .back_end = first_.back_end,
                   .watched = true,
                   .seconds = seconds,
                   .counters = Increase(first_.counters, counters),
                   .topology = first_.topology,
                   .cpu_flags = first_.cpu_flags,
                   .vms = std::move(vms),
                   .emulated = first_.emulated,
                   .work = WorkReading(files, vcpu_threads_)
                               .Since(work_, first_.topology, work_seconds)});
}

}  // namespace pvslice::host
