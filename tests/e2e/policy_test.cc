// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice policy, on two running VMs.
#include <sys/mount.h>

#include "base/interrupt.h"
#include "control/thread_slice.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::ElementsAre;
using testing::Gt;

// Sets a policy, and gives what the tool then says of the first VM it lists.
Json SetPolicy(std::vector<std::string> words) {
  words.insert(words.begin(), {"policy", "--json"});
  const ProcessResult result = RunTool(words);
  EXPECT_EQ(result.exit_status, 0) << result.error;
  return Json::parse(result.output).at("vms").at(0);
}

// How often any mechanism acts for each guest, over the same short time.
std::vector<uint64_t> Activity(const std::vector<Guest*>& guests) {
  const auto read = [](const Guest* guest) {
    const Counters counters = guest->stats.Read().value();
    uint64_t sum = 0;
    for (const char* name :
         {"slice_grants", "ranked_yields", "borrowed_runs", "wake_boosts",
          "co_started_runs", "yield_to_fallbacks", "spread_moves"})
      sum += counters.at(name);
    return sum;
  };
  std::vector<uint64_t> counts(guests.size());
  std::ranges::transform(guests, counts.begin(), read);
  EXPECT_EQ(Sleep(absl::Milliseconds(100)), absl::OkStatus());
  for (size_t i = 0; i < guests.size(); ++i)
    counts[i] = read(guests[i]) - counts[i];
  return counts;
}

using Policies = ScratchTest;

TEST_F(Policies, OneOfTwoRunningVmsIsTurnedOffAndOn) {
  MOVE_TO_LAB("--cpus", "2");
  // The VMs of a run do not follow the default.
  ASSERT_EQ(RunTool({"policy", "--default", "off"}).exit_status, 0);
  ASSERT_OK_AND_ASSIGN(const Cgroup parent, Cgroup::CreateRoot());
  Fleet fleet(PlainGuestFiles(), &parent, {0, 1}, scratch(), absl::Seconds(30));
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Guest*> guests,
      fleet.Provide(
          {{.cpus = 2, .memory_mib = 128, .pv_slice = true},
           {.seat = 1, .cpus = 2, .memory_mib = 128, .pv_slice = true}}));
  for (const Guest* guest : guests) {
    ASSERT_OK(guest->vm->PlaceVcpus({0, 1}, true));
    ASSERT_OK(StartLockLoad(*guest->vm));
  }
  EXPECT_THAT(Activity(guests), ElementsAre(Gt(0U), Gt(0U)));

  EXPECT_EQ(SetPolicy({"measured-pv", "off"}).at("effective"), Json::array());
  EXPECT_THAT(Activity(guests), ElementsAre(0U, Gt(0U)));

  EXPECT_EQ(SetPolicy({"measured-pv", "on"}).at("effective").size(), 5U);
  const std::string other = absl::StrCat(guests[1]->vm->pid());
  EXPECT_EQ(SetPolicy({other, "default"}).at("follows_default"), true);
  EXPECT_THAT(Activity(guests), ElementsAre(Gt(0U), 0U));

  SetPolicy({"--default", "on"});
  EXPECT_THAT(Activity(guests), ElementsAre(Gt(0U), Gt(0U)));
}

// The lab's host shares /etc with the machine that runs it, and cannot write
// there.
void MountOwnEtc() { ASSERT_EQ(mount("none", "/etc", "tmpfs", 0, nullptr), 0); }

TEST_F(Policies, KeptChoiceOutlastsTheVmAndTheWatcher) {
  MOVE_TO_LAB("--cpus", "1");
  const VmSpec spec = TestGuestSpec(scratch());
  ASSERT_NO_FATAL_FAILURE(MountOwnEtc());
  ASSERT_OK(MakeDirectories("/etc/pvslice"));
  ASSERT_OK(WriteFile("/etc/pvslice/policy.toml",
                      "[tune]\nthread_slice_ns = 250000\n"));
  const ProcessSpec unit = {
      .argv = {ToolPath(), "policy", "--apply", "--watch"}};
  {
    ASSERT_OK_AND_ASSIGN(const Process watcher, Process::Start(unit));
    ASSERT_OK_AND_ASSIGN(const auto vm, Vm::Create(spec));
    EXPECT_EQ(SetPolicy({spec.name, "ranked_yield", "--keep"})
                  .at("rule")
                  .at("in_force"),
              true);
  }
  ASSERT_OK_AND_ASSIGN(Process watcher, Process::Start(unit));
  ASSERT_OK_AND_ASSIGN(const auto vm, BootTestGuest(spec));
  const auto effective = [&] { return SetPolicy({spec.name}).at("effective"); };
  const Json kept = Json::array({"ranked_yield"});
  const auto tuned = [&] {
    return host::ThreadSlice(vm->vcpu_threads().back()) == 250000U;
  };
  for (int tries = 0; tries < 50 && !tuned(); ++tries)
    ASSERT_OK(Sleep(absl::Milliseconds(100)));
  EXPECT_EQ(effective(), kept);
  EXPECT_TRUE(tuned());

  ASSERT_EQ(RunTool({"policy", "--stop"}).exit_status, 0);
  EXPECT_EQ(effective(), Json::array());
  EXPECT_FALSE(tuned());
  ASSERT_EQ(RunTool({"policy", "--resume"}).exit_status, 0);
  EXPECT_EQ(effective(), kept);
  EXPECT_TRUE(tuned());
  watcher.Stop();
  EXPECT_EQ(watcher.Wait().value_or(-1), 0);
}

}  // namespace
}  // namespace pvslice
