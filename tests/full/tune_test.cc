// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice tune, beside real VMs.
#include <csignal>

#include "control/journal.h"
#include "control/thread_slice.h"
#include "experiment/trial.h"
#include "support/in_lab.h"
#include "support/plans.h"
#include "support/test_guest.h"

namespace pvslice {
namespace {

using LiveHost = ScratchTest;

std::string TunedSettings(const std::vector<Guest*>& guests) {
  std::string text =
      host::ReadValue("/sys/kernel/debug/sched/base_slice_ns").value() + " " +
      host::ReadValue("/sys/kernel/debug/sched/tunable_scaling").value() + " " +
      host::ReadValue("/sys/module/kvm/parameters/halt_poll_ns").value();
  for (const Guest* guest : guests) {
    for (const auto& threads :
         {guest->vm->vcpu_threads(), host::VhostThreads(guest->vm->pid())}) {
      for (const pid_t thread : threads)
        absl::StrAppend(&text, " ", host::ThreadSlice(thread).value());
    }
  }
  return text;
}

// docs/experiments.md has the benchmark of what these settings gain.
TEST_F(LiveHost, TuneSurvivesSigkillAndUndoRestoresEverything) {
  const std::string image = Built("image-redis");
  MOVE_TO_LAB("--cpus", "5", "--unpatched");
  ASSERT_OK_AND_ASSIGN(const Plan plan, PlanFrom("workload = 'redis'"));
  GuestFiles files = PlainGuestFiles();
  files.kernel = files.neighbour_kernel;
  files.initrd = image;
  files.client = Workspace::FromEnvironment().value().load;
  ASSERT_OK_AND_ASSIGN(const Cgroup root, Cgroup::CreateRoot());
  Fleet fleet(files, &root, {0, 1, 2, 3}, scratch(), absl::Seconds(30), {4});
  const Case& of = plan.cases.at(0);
  ASSERT_OK_AND_ASSIGN(const std::vector<Guest*> guests,
                       fleet.Provide(GuestsOf(plan.experiment, of, {})));
  // A slice of the operator's own must come back too.
  ASSERT_OK(
      host::SetThreadSlices({guests[1]->vm->vcpu_threads()[0]}, 2'000'000));
  const std::string original = TunedSettings(guests);

  ASSERT_EQ(RunTool({"tune", "--apply", "measured"}).exit_status, 0);
  EXPECT_EQ(host::ReadValue("/sys/kernel/debug/sched/base_slice_ns").value(),
            "500000");

  // As soon as the first setting changes, with the threads still to come.
  const std::vector<std::string> more = {
      ToolPath(), "tune", "--apply",
      "--tuned=halt_poll_ns=7,thread_slice_ns=100000"};
  ASSERT_OK_AND_ASSIGN(Process killed, Process::Start({.argv = more}));
  while (host::ReadValue("/sys/module/kvm/parameters/halt_poll_ns").value() !=
         "7")
    ASSERT_FALSE(killed.Wait(absl::Microseconds(50)).ok());
  kill(killed.pid(), SIGKILL);
  EXPECT_EQ(killed.Wait().value(), 128 + SIGKILL);
  ASSERT_OK(OutputOf({.argv = more}));
  EXPECT_EQ(host::ThreadSlice(host::VhostThreads(guests[0]->vm->pid()).at(0)),
            100000U);

  ASSERT_EQ(RunTool({"tune", "--undo"}).exit_status, 0);
  EXPECT_EQ(TunedSettings(guests), original);
}

}  // namespace
}  // namespace pvslice
