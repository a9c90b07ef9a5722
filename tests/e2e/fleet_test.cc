// SPDX-License-Identifier: GPL-2.0-or-later
// Guests that wait their turn.
#include "experiment/fleet.h"

#include <sys/resource.h>

#include "base/interrupt.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using PausedGuest = ScratchTest;

TEST_F(PausedGuest, ProgramsNeverSeeTheClockStepBack) {
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK_AND_ASSIGN(const Cgroup parent, Cgroup::CreateRoot());
  Fleet fleet(PlainGuestFiles(), &parent, {0}, scratch(), absl::Seconds(30));
  const GuestKind kind = {.cpus = 2, .memory_mib = 128};
  ASSERT_OK_AND_ASSIGN(const std::vector<Guest*> guests, fleet.Provide({kind}));
  Vm& vm = *guests.front()->vm;
  const auto run = [&](const std::string& script) {
    return vm.Run({.argv = {"sh", "-c", script}}, absl::Seconds(30))
        .value_or(-1);
  };
  ASSERT_EQ(run(R"(setsid taskset 2 sh -c 'echo $$ >/watcher; last=0
      while now=${EPOCHREALTIME/./}; [ $now -ge $last ]; do last=$now; done; rm /watcher' >/dev/null 2>&1 &
      usleep 100000)"),
            0);
  // The watcher's vCPU resumes first.
  ASSERT_EQ(setpriority(PRIO_PROCESS, vm.vcpu_threads().front(), 10), 0);
  for (int pause = 0; pause < 5; ++pause) {
    ASSERT_OK(fleet.Provide({}));
    ASSERT_OK(Sleep(absl::Milliseconds(200)));
    ASSERT_OK(fleet.Provide({kind}));
    ASSERT_OK(Sleep(absl::Milliseconds(50)));
  }
  EXPECT_EQ(run("grep -q 'State:.R' /proc/$(cat /watcher)/status"), 0);
}

}  // namespace

}  // namespace pvslice
