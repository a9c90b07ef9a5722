// SPDX-License-Identifier: GPL-2.0-or-later
#include "waits/wait_tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "host/task.h"

PVSLICE_EMBEDDED_BPF(WaitsBpf, waits)

namespace pvslice::host {
namespace {

// BPF sees the PIDs of the first namespace, whose number is fixed.
bool SeesTheHostsPids() {
  std::error_code error;
  const Path own = std::filesystem::read_symlink("/proc/self/ns/pid", error);
  return error || own == "pid:[4026531836]";
}

}  // namespace

absl::StatusOr<std::unique_ptr<WaitTracer>> WaitTracer::Start(
    const SystemFiles& files) {
  if (!files.is_own_system())
    return CannotRunHere("--root names another system than the running one");
  if (!SeesTheHostsPids())
    return CannotRunHere("this container does not share the host's PIDs");
  ASSIGN_OR_RETURN(BpfObject object, BpfObject::Open("waits", WaitsBpf()));
  const int cpus = libbpf_num_possible_cpus();
  if (cpus <= 0 || bpf_map__set_max_entries(object.Map("histories"), cpus) != 0)
    return CannotRunHere("/sys does not say how many CPUs there can be");
  RETURN_IF_ERROR(object.Load());
  for (const char* program :
       {"waits_switch", "waits_migrate", "waits_wakeup", "waits_new"})
    RETURN_IF_ERROR(object.Attach(program));
  return std::unique_ptr<WaitTracer>(new WaitTracer(files, std::move(object)));
}

WaitTracer::WaitTracer(const SystemFiles& files, BpfObject object)
    : files_(files),
      object_(std::move(object)),
      tallies_(bpf_map__fd(object_.Map("tallies"))),
      kthreads_(files) {}

WaitsByVm WaitTracer::Read(const RunningVms& vms) {
  const std::lock_guard lock(mutex_);
  DropEnded(vms);
  std::map<int, std::vector<int>> kthreads = kthreads_.Scan();
  WaitsByVm waits;
  for (const VmProcess* vm : vms) {
    Traced& traced =
        traced_.try_emplace(vm->pid, Traced{vm->start_ticks}).first->second;
    // The caller's list is old, and a later VM has this PID.
    if (traced.start_ticks != vm->start_ticks) continue;
    bool whole = true;
    for (const VcpuThread& vcpu : vm->vcpus)
      whole &= Follow(vm->pid, vcpu.tid, true, traced);
    whole &= Follow(vm->pid, vm->pid, false, traced);
    for (const int kthread : kthreads[vm->pid])
      whole &= Follow(vm->pid, kthread, false, traced);
    Collect(vm->pid, traced);
    if (whole) waits[vm->pid] = traced.waits;
  }
  return waits;
}

// A VM that one caller does not list may merely be newer than its list.
void WaitTracer::DropEnded(const RunningVms& running) {
  std::unordered_map<int, uint64_t> listed;
  for (const VmProcess* vm : running) listed[vm->pid] = vm->start_ticks;
  std::erase_if(traced_, [&](const auto& entry) {
    const auto& [pid, traced] = entry;
    if (listed.contains(pid) && listed.at(pid) == traced.start_ticks)
      return false;
    if (ReadStartTicks(files_, pid) == traced.start_ticks) return false;
    for (const auto& [id, last] : traced.tallies) {
      if (WaitTally tally; ReadTally(pid, id, tally))
        bpf_map_delete_elem(tallies_, &id);
    }
    return true;
  });
}

bool WaitTracer::Follow(int pid, int id, bool is_vcpu, Traced& traced) {
  const auto key = static_cast<__u32>(id);
  if (traced.tallies.contains(key)) return true;
  // A tally for a thread that has exited would never be marked as ended.
  if (!files_.Has(absl::StrCat("proc/", id))) return true;
  const WaitTally empty = {.vm = static_cast<__u32>(pid), .is_vcpu = is_vcpu};
  if (bpf_map_update_elem(tallies_, &key, &empty, BPF_ANY) != 0) return false;
  traced.tallies[key] = empty;
  return true;
}

// False if the ID has passed to a thread of another VM.
bool WaitTracer::ReadTally(int pid, __u32 id, WaitTally& tally) const {
  return bpf_map_lookup_elem(tallies_, &id, &tally) == 0 &&
         tally.vm == static_cast<__u32>(pid);
}

// The VM keeps what an ended thread has counted, so its totals never fall.
void WaitTracer::Collect(int pid, Traced& traced) {
  traced.waits.ForgetNames();
  for (auto at = traced.tallies.begin(); at != traced.tallies.end();) {
    auto& [id, last] = *at;
    WaitTally now;
    const bool ours = ReadTally(pid, id, now);
    if (ours) traced.waits.Add(std::exchange(last, now), now);
    if (ours && now.ended != 0) bpf_map_delete_elem(tallies_, &id);
    at = ours && now.ended == 0 ? std::next(at) : traced.tallies.erase(at);
  }
}

}  // namespace pvslice::host
