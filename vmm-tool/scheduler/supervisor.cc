// SPDX-License-Identifier: GPL-2.0-or-later
#include "scheduler/supervisor.h"

#include <bpf/bpf.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "absl/cleanup/cleanup.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "control/stop.h"
#include "scheduler/scheduler.h"

namespace pvslice::host {
namespace {

// How soon an ending or a stop is noticed.
constexpr absl::Duration kLookEvery = absl::Milliseconds(100);
// How soon the choices of ended VMs go, and a new weight mode is followed.
constexpr absl::Duration kTidyEvery = absl::Seconds(10);

// Starts or stops the scheduler, as the host now needs. A failure is final.
absl::Status Steer(Scheduler& scheduler, const Path& root, std::ostream& log) {
  const auto ending = scheduler.started() ? scheduler.Ending() : std::nullopt;
  if (ending) {
    scheduler.Stop();
    if (ending->cause == SchedulerEnding::Cause::kCoreScheduling)
      return CannotRunHere("the scheduler has stepped aside: ", ending->why);
    if (ending->cause != SchedulerEnding::Cause::kHotplug)
      return Failed("the kernel has ejected the scheduler: ",
                    Printable(ending->why));
    log << "the host's CPUs have changed\n";
  }
  if (StopIsWanted(root) != scheduler.started()) return absl::OkStatus();
  if (scheduler.started()) {
    scheduler.Stop();
    log << "the host is stopped, so the kernel's scheduler has it until "
           "`pvslice policy --resume`\n";
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(scheduler.Start());
  log << "the scheduler is running\n";
  return RemoveTree(root / kEjectedFile);
}

}  // namespace

absl::Status SuperviseScheduler(const SystemFiles& files, std::ostream& log,
                                const std::function<bool()>& done) {
  const Path& root = files.root();
  ASSIGN_OR_RETURN(const std::unique_ptr<Scheduler> scheduler,
                   Scheduler::Load(files));
  const Path folder = root / kSchedulerFolder;
  RETURN_IF_ERROR(MakeDirectories(folder));
  const Fd changes(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (inotify_add_watch(changes.get(), folder.c_str(),
                        IN_MOVED_TO | IN_DELETE) < 0)
    return ErrnoFailed("cannot watch " + folder.string());
  const auto unpin = [&] {
    for (const char* pin : {kPinnedVms, kPinnedLimits})
      unlink((root / pin).c_str());
  };
  unpin();  // Those of a scheduler that was killed.
  const absl::Cleanup unpin_ours = unpin;
  if (bpf_obj_pin(scheduler->vms(), (root / kPinnedVms).c_str()) != 0 ||
      bpf_obj_pin(scheduler->limits(), (root / kPinnedLimits).c_str()) != 0) {
    log << ErrnoFailed(
               "warning: nothing can show the counters, since /sys/fs/bpf is "
               "unusable")
               .message()
        << "\n";
  }
  if (StopIsWanted(root))
    log << "the host is stopped, so the scheduler waits for `pvslice policy "
           "--resume`\n";

  for (absl::Duration read_at = -absl::InfiniteDuration();;) {
    std::array<char, 4096> events;
    bool changed = MonotonicNow() - read_at >= kTidyEvery;
    while (read(changes.get(), events.data(), events.size()) > 0)
      changed = true;
    if (changed) {
      read_at = MonotonicNow();
      RETURN_IF_ERROR(scheduler->Apply(SchedulerChoices::Read(files)));
    }
    if (absl::Status status = Steer(*scheduler, root, log); !status.ok()) {
      ReplaceFile(root / kEjectedFile, absl::StrCat(status.message(), "\n"))
          .IgnoreError();
      return status;
    }
    if ((scheduler->started() && done()) ||
        !WaitReadable({changes.get()}, kLookEvery).ok())
      break;
  }
  scheduler->Stop();
  log << "the kernel's scheduler has the host again\n";
  return absl::OkStatus();
}

}  // namespace pvslice::host
