// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/host_load.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/affinity.h"
#include "control/bpf_scheduler.h"
#include "harness/crew.h"
#include "support/testing.h"

namespace pvslice {

bool Eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 500 && !condition(); ++tries) usleep(20'000);
  return condition();
}

bool SchedulerIsLoaded() { return host::FindBpfScheduler("/") != nullptr; }

absl::StatusOr<Process> StartScheduler(int log) {
  // As systemd does at boot.
  if (!Exists("/sys/fs/bpf/maps.debug"))
    mount("bpf", "/sys/fs/bpf", "bpf", 0, nullptr);
  ASSIGN_OR_RETURN(
      Process scheduler,
      Process::Start({.argv = {ToolPath(), "schedule"}, .error = log}));
  if (!Eventually(SchedulerIsLoaded))
    return Failed("the scheduler did not start");
  return scheduler;
}

Spinner::Spinner(const Spec& spec) : pid_(fork()) {
  while (pid_ == 0) Compute(1'000'000);
  const sched_param priority = {sched_get_priority_min(spec.policy)};
  EXPECT_EQ(WriteFile(spec.cgroup / "cgroup.procs", absl::StrCat(pid_)),
            absl::OkStatus());
  EXPECT_TRUE(SetAffinity(pid_, spec.cpus));
  EXPECT_EQ(sched_setscheduler(pid_, spec.policy, &priority), 0);
  EXPECT_EQ(setpriority(PRIO_PROCESS, pid_, spec.nice), 0);
}

Spinner::~Spinner() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

absl::Duration Spinner::used() const {
  clockid_t clock = 0;
  timespec time = {};
  clock_getcpuclockid(pid_, &clock);
  clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

}  // namespace pvslice
