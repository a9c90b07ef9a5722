// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/live_tuning.h"

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/parse.h"
#include "base/status.h"
#include "base/tree.h"
#include "control/lease.h"
#include "control/switches.h"
#include "control/thread_slice.h"
#include "host/task.h"
#include "host/vm_lookup.h"

namespace pvslice::host {
namespace {

Journal FileJournal(const Path& root) { return {root, "tuned-files.json"}; }
// Its keys are TID/START, since a thread's ID can be used again.
Journal ThreadJournal(const Path& root) { return {root, "tuned-threads.json"}; }

// Its one entry is the number of CPUs that the old base slice was scaled for.
Journal CpuJournal(const Path& root) { return {root, "tuned-cpus.json"}; }

// Whenever a CPU or a scheduling domain changes, the kernel sets the base slice
// to a hidden value times a factor. Each write to this file sets that value to
// the present base slice over the factor, and with "0" the factor is 1.
Path ScalingFile(const Path& root) {
  return SwitchFile(kBaseSlice, root).parent_path() / kSliceScaling;
}

// As get_update_sysctl_factor() in kernel/sched/fair.c.
uint64_t ScalingFactor(const std::string& scaling, uint64_t cpus) {
  cpus = std::clamp<uint64_t>(cpus, 1, 8);
  if (scaling == "0") return 1;
  return scaling == "2" ? cpus : std::bit_width(cpus);
}

uint64_t OnlineCpuCount(const SystemFiles& files) {
  return ParseCpuMask(files.Text("sys/devices/system/cpu/online")).count();
}

Path ThreadKey(const SystemFiles& files, int tid) {
  return absl::StrCat(tid, "/",
                      ReadTaskStat(files, TaskFolder(tid, tid)).start_ticks);
}

// The inverse; zero if the thread has ended.
int LivingThread(const SystemFiles& files, const Path& key) {
  const auto tid =
      static_cast<int>(ParseNumber(key.parent_path().string()).value_or(0));
  return tid > 0 && ThreadKey(files, tid) == key ? tid : 0;
}

void PlanFile(const std::string& name, const std::string& value,
              const Path& root, LiveTuning& tuning) {
  if (const absl::Status usable = CheckHostSwitch(name, root); !usable.ok()) {
    tuning.left_out.emplace_back(usable.message());
    return;
  }
  const Path file = SwitchFile(name, root);
  const std::string now = ReadValue(file).value_or("");
  if (now != value) tuning.files.push_back({name, file, now, value});
  if (name != kBaseSlice) return;
  const std::string scaling = ReadValue(ScalingFile(root)).value_or("0");
  if (scaling != "0")
    tuning.files.push_back({kSliceScaling, ScalingFile(root), scaling, "0"});
}

bool StoresBaseSlice(const LiveTuning& tuning, const Path& root) {
  return Exists(ScalingFile(root)) &&
         std::ranges::any_of(tuning.files, [](const FileChange& change) {
           return change.parameter == kBaseSlice ||
                  change.parameter == kSliceScaling;
         });
}

absl::Status RecordFiles(const LiveTuning& tuning, const Path& root) {
  const Journal journal = FileJournal(root);
  ASSIGN_OR_RETURN(FileValues old_values, journal.Read());
  std::vector<Path> paths;
  paths.reserve(tuning.files.size() + 2);
  for (const FileChange& change : tuning.files) paths.push_back(change.file);
  if (StoresBaseSlice(tuning, root) &&
      !old_values.contains(ScalingFile(root))) {
    paths.insert(paths.end(),
                 {SwitchFile(kBaseSlice, root), ScalingFile(root)});
    ASSIGN_OR_RETURN(const auto files, SystemFiles::Open(root));
    RETURN_IF_ERROR(CpuJournal(root).Write(
        {{"cpus", absl::StrCat(OnlineCpuCount(files))}}));
  }
  // Not `from`: taking the lease may have put back what a dead run left.
  for (const Path& path : paths) {
    ASSIGN_OR_RETURN(const std::string now, ReadValue(path));
    old_values.emplace(path, now);
  }
  return journal.Write(old_values);
}

// Leaves the base slice, and the kernel's hidden value, as they would be by now
// on a host that was never tuned. It can be repeated if we are killed.
absl::Status UndoBaseSlice(const SystemFiles& files, const Path& root,
                           FileValues old_values) {
  const Path base_file = SwitchFile(kBaseSlice, root);
  if (!old_values.contains(ScalingFile(root)) || !Exists(ScalingFile(root)))
    return absl::OkStatus();
  const std::string scaling = old_values[ScalingFile(root)];
  if (const auto base = ParseNumber(old_values[base_file])) {
    ASSIGN_OR_RETURN(FileValues recorded, CpuJournal(root).Read());
    const uint64_t cpus = OnlineCpuCount(files);
    const uint64_t then =
        ScalingFactor(scaling, ParseNumber(recorded["cpus"]).value_or(cpus));
    RETURN_IF_ERROR(WriteFile(
        base_file, absl::StrCat(*base * ScalingFactor(scaling, cpus) / then)));
  }
  RETURN_IF_ERROR(WriteFile(ScalingFile(root), scaling));
  old_values.erase(base_file);
  old_values.erase(ScalingFile(root));
  RETURN_IF_ERROR(FileJournal(root).Write(old_values));
  return CpuJournal(root).Write({});
}

absl::Status RecordThreads(const LiveTuning& tuning, const Path& root) {
  ASSIGN_OR_RETURN(const auto files, SystemFiles::Open(root));
  const Journal journal = ThreadJournal(root);
  ASSIGN_OR_RETURN(FileValues old_slices, journal.Read());
  std::erase_if(old_slices, [&](const auto& entry) {
    return LivingThread(files, entry.first) == 0;
  });
  // The kernel does not say whether a slice is a thread's own. One that equals
  // the base slice, present or original, is taken not to be.
  std::vector<std::string> usual = {absl::StrCat(ThreadSlice(0).value_or(0))};
  ASSIGN_OR_RETURN(const FileValues old_files, FileJournal(root).Read());
  if (old_files.contains(SwitchFile(kBaseSlice, root)))
    usual.push_back(old_files.at(SwitchFile(kBaseSlice, root)));
  for (const ThreadChange& vm : tuning.vms) {
    for (const int tid : vm.threads) {
      const std::string slice = absl::StrCat(ThreadSlice(tid).value_or(0));
      old_slices.emplace(ThreadKey(files, tid),
                         std::ranges::count(usual, slice) > 0 ? "0" : slice);
    }
  }
  return journal.Write(old_slices);
}

}  // namespace

// The kernel would take a leading 0 for octal.
absl::StatusOr<std::string> CheckedTuningValue(const std::string& name,
                                               const std::string& value) {
  // The kernel takes any base slice, but holds a thread's own to this range.
  const absl::StatusOr<int> ns = name == kBaseSlice || name == kThreadSlice
                                     ? ParseInteger(value, 100'000, 100'000'000)
                                     : ParseInteger(value, 0, 1'000'000'000);
  if (ns.ok()) return absl::StrCat(*ns);
  return BadInput(name, ": ", ns.status().message(),
                  "; it is in nanoseconds, so 500 µs is 500000");
}

absl::StatusOr<LiveTuning> PlanLiveTuning(const Parameters& parameters,
                                          const std::vector<std::string>& vms,
                                          const Path& root) {
  ASSIGN_OR_RETURN(const auto files, SystemFiles::Open(root));
  VmScanner scanner(files);
  const RunningVms all = scanner.Scan();
  RunningVms chosen = vms.empty() ? all : RunningVms();
  for (const std::string& word : vms) {
    ASSIGN_OR_RETURN(const VmProcess* vm, FindVm(all, word));
    if (std::ranges::count(chosen, vm) == 0) chosen.push_back(vm);
  }
  ASSIGN_OR_RETURN(LiveTuning tuning,
                   PlanLiveTuning(parameters, chosen, files));
  for (const VmProcess* vm : all) {
    if (!vms.empty() && std::ranges::count(chosen, vm) == 0)
      tuning.neighbours.push_back(vm->name);
  }
  return tuning;
}

absl::StatusOr<LiveTuning> PlanLiveTuning(const Parameters& parameters,
                                          const RunningVms& chosen,
                                          const SystemFiles& files) {
  LiveTuning tuning;
  for (const auto& [name, value] : parameters) {
    if (name == kThreadSlice || name == kPvSchedYield) continue;
    ASSIGN_OR_RETURN(const std::string checked,
                     CheckedTuningValue(name, value));
    PlanFile(name, checked, files.root(), tuning);
  }
  if (parameters.contains(kPvSchedYield) &&
      !ParseSwitch(parameters.at(kPvSchedYield)).value_or(true)) {
    tuning.left_out.emplace_back(
        "pv_sched_yield=off needs a restart of each VM, with "
        "kvm-pv-sched-yield=off in its -cpu");
  }
  if (!parameters.contains(kThreadSlice)) return tuning;
  if (!files.is_own_system() || !HostHasThreadSlices()) {
    tuning.left_out.emplace_back(
        "thread_slice_ns needs a running kernel of Linux 6.12 or later");
    return tuning;
  }
  ASSIGN_OR_RETURN(tuning.thread_slice_ns,
                   ParseThreadSlice(parameters.at(kThreadSlice)));
  for (const VmProcess* vm : chosen) {
    std::vector<int> threads = VhostThreads(vm->pid);
    for (const VcpuThread& vcpu : vm->vcpus) threads.push_back(vcpu.tid);
    std::erase_if(threads, [&](int tid) {
      return ThreadSlice(tid) == tuning.thread_slice_ns ||
             ReadTaskStat(files, TaskFolder(vm->pid, tid)).realtime();
    });
    if (!threads.empty()) tuning.vms.push_back({vm->name, threads});
  }
  return tuning;
}

absl::Status ApplyLiveTuning(const LiveTuning& tuning, const Path& root) {
  ASSIGN_OR_RETURN(const auto lease, Lease::Acquire(root));
  RETURN_IF_ERROR(RecordThreads(tuning, root));
  RETURN_IF_ERROR(RecordFiles(tuning, root));
  for (const FileChange& change : tuning.files)
    RETURN_IF_ERROR(WriteFile(change.file, change.to));
  if (StoresBaseSlice(tuning, root))
    RETURN_IF_ERROR(WriteFile(ScalingFile(root), "0"));
  for (const ThreadChange& vm : tuning.vms) {
    RETURN_IF_ERROR(WithContext(
        SetThreadSlices(vm.threads, tuning.thread_slice_ns), vm.vm));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> UndoLiveTuning(const Path& root) {
  ASSIGN_OR_RETURN(const auto files, SystemFiles::Open(root));
  ASSIGN_OR_RETURN(const auto lease, Lease::Acquire(root));
  ASSIGN_OR_RETURN(const FileValues old_values, FileJournal(root).Read());
  ASSIGN_OR_RETURN(const FileValues old_slices, ThreadJournal(root).Read());
  // First, since a thread that gives up its own slice copies the base slice.
  absl::Status undone = UndoBaseSlice(files, root, old_values);
  undone.Update(FileJournal(root).Undo());
  auto count = static_cast<int>(old_values.size());
  for (const auto& [key, slice] : old_slices) {
    const int tid = LivingThread(files, key);
    if (tid == 0) continue;
    RETURN_IF_ERROR(SetThreadSlices({tid}, ParseNumber(slice).value_or(0)));
    ++count;
  }
  RETURN_IF_ERROR(ThreadJournal(root).Write({}));
  RETURN_IF_ERROR(undone);
  return count;
}

bool HostIsTuned(const Path& root) {
  return !FileJournal(root).Read().value_or(FileValues()).empty();
}

}  // namespace pvslice::host
