// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/bpf_scheduler.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "../../host-kvm/scx/interface.h"
#include "base/status.h"
#include "base/tree.h"
#include "bpf/object.h"
#include "control/patched_kernel.h"
#include "host/task.h"
#include "host/vm_usage.h"

namespace pvslice::host {
namespace {

static_assert(SCX_YIELD == kRankedYield && SCX_WAKE_BOOST == kWakeBoost &&
              SCX_CO_START == kCoStart && SCX_SPREAD == kSpread);

constexpr std::array<std::pair<scx_counter, const char*>, SCX_COUNTERS>
    kSchedulerCounters = {{{SCX_WAKE_BOOSTS, "wake_boosts"},
                           {SCX_IO_THREAD_BOOSTS, "io_thread_boosts"},
                           {SCX_WAKE_BOOSTS_REFUSED, "wake_boosts_refused"},
                           {SCX_CO_STARTS, "co_starts"},
                           {SCX_CO_STARTED_RUNS, "co_started_runs"},
                           {SCX_BORROWED_RUNS, "borrowed_runs"},
                           {SCX_SPREAD_MOVES, "spread_moves"}}};

template <typename Name>
std::string SchedulerFile(const Name& name) {
  return absl::StrCat(kSchedulerFolder, "/", name);
}

Mechanisms StoredDefault(const SystemFiles& files) {
  return static_cast<Mechanisms>(
      files.Number(SchedulerFile("default")).value_or(kAllMechanisms));
}

// The file is named after the pid, and holds "START MASK".
std::optional<Mechanisms> StoredChoice(const SystemFiles& files, int pid) {
  const std::string text = files.Line(SchedulerFile(pid));
  const std::vector<absl::string_view> words = Words(text);
  if (words.size() != 2 || ParseNumber(words[0]) != ReadStartTicks(files, pid))
    return std::nullopt;
  return ParseNumber(words[1]);
}

class BpfScheduler : public BackEnd {
 public:
  explicit BpfScheduler(SystemFiles files)
      : files_(std::move(files)),
        vms_(OpenPinnedMap(files_.root() / kPinnedVms)) {}

  const char* name() const override { return kBpfBackEnd; }

  Mechanisms Supported() const override { return kBpfMechanisms; }

  // It has no switches. Stopping the host unloads it.
  Mechanisms SwitchedOn() const override { return kBpfMechanisms; }
  Parameters SwitchesFor(Mechanisms) const override { return {}; }

  std::optional<std::string> DisplacedBy() const override {
    return std::nullopt;
  }

  absl::StatusOr<Mechanisms> Default() const override {
    return StoredDefault(files_);
  }

  absl::Status SetDefault(Mechanisms policy) const override {
    return Store(SchedulerFile("default"), absl::StrCat(policy, "\n"));
  }

  std::optional<VmPolicy> PolicyOf(int pid) const override {
    if (!ReadStartTicks(files_, pid)) return std::nullopt;
    VmPolicy policy = {.own = StoredChoice(files_, pid)};
    if (!vms_.valid() || !ReadSchedulerCounters(vms_.get(), pid).empty())
      policy.effective = Given(policy.own.value_or(StoredDefault(files_)));
    return policy;
  }

  absl::Status Choose(int pid, std::optional<Mechanisms> own) const override {
    const std::optional<uint64_t> start = ReadStartTicks(files_, pid);
    if (!start) return Failed("the process ", pid, " has ended");
    return Store(SchedulerFile(pid),
                 own ? absl::StrCat(*start, " ", *own, "\n") : "");
  }

  Counters CountersOf(const VmProcess& vm,
                      const std::vector<std::string>& names) const override {
    Counters counters = ReadKvmCounters(files_, vm, names);
    if (!vms_.valid()) return counters;
    const Counters ours = ReadSchedulerCounters(vms_.get(), vm.pid);
    for (const std::string& name : names) {
      if (const auto found = ours.find(name); found != ours.end())
        counters[name] = found->second;
    }
    return counters;
  }

 private:
  // Empty text removes the file.
  absl::Status Store(const std::string& name, const std::string& text) const {
    const Path file = files_.root() / name;
    if (!Exists(file.parent_path()))
      return CannotRunHere(
          "the scheduler was loaded by a measurement, which chooses the "
          "policies itself");
    if (access(file.parent_path().c_str(), W_OK) != 0)
      return CannotRunHere("cannot write ", file.string(),
                           "; run as root, on the host itself");
    return text.empty() ? RemoveTree(file) : ReplaceFile(file, text);
  }

  SystemFiles files_;
  Fd vms_;  // Only root may open it.
};

}  // namespace

BackEndPtr FindBpfScheduler(const Path& root) {
  absl::StatusOr<SystemFiles> files = SystemFiles::Open(root);
  if (!files.ok() || SchedExtScheduler(*files) != SCX_NAME) return nullptr;
  return std::make_shared<BpfScheduler>(*std::move(files));
}

std::optional<std::string> WhyNoBpfScheduler(const SystemFiles& files) {
  if (!files.Has("sys/kernel/sched_ext")) {
    return "this kernel has no sched_ext; Debian's and Ubuntu's have it from "
           "6.14 on";
  }
  if (const auto loaded = SchedExtScheduler(files)) {
    return loaded == SCX_NAME
               ? "our scheduler is running already"
               : absl::StrCat("the sched_ext scheduler ", *loaded,
                              " is running, and there can be only one");
  }
  if (!files.Line("sys/devices/system/cpu/isolated").empty()) {
    return "the kernel allows no sched_ext scheduler beside isolcpus=domain; "
           "isolate those CPUs with a cpuset instead";
  }
  return std::nullopt;
}

SchedulerChoices SchedulerChoices::Read(const SystemFiles& files) {
  SchedulerChoices choices = {.host_default = StoredDefault(files)};
  for (const int pid : files.ListIds(kSchedulerFolder)) {
    if (const std::optional<Mechanisms> own = StoredChoice(files, pid)) {
      choices.by_pid[pid] = *own;
    } else if (!ReadStartTicks(files, pid)) {
      RemoveTree(files.root() / SchedulerFile(pid)).IgnoreError();
    }
  }
  return choices;
}

Counters ReadSchedulerCounters(int vms, int pid) {
  scx_vm vm = {};
  Counters counters;
  if (bpf_map_lookup_elem(vms, &pid, &vm) != 0) return counters;
  for (const auto& [index, name] : kSchedulerCounters)
    counters[name] = vm.counters[index];
  // Every yield that it accepts is a borrowed run.
  counters["ranked_yields"] = vm.counters[SCX_BORROWED_RUNS];
  return counters;
}

}  // namespace pvslice::host
