// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice trial, on a VM that wakes often.
#include <csignal>

#include "base/affinity.h"
#include "control/back_end.h"
#include "results/store.h"
#include "support/host_load.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using TrialInTheLab = ScratchTest;

// In ms per second, over all blocks of each variant.
std::map<std::string, double> WaitsInTrial(pid_t vm, const Path& out,
                                           bool alone) {
  const ProcessResult result =
      RunTool({"trial", absl::StrCat(vm), "--runs=2", "--time=100ms",
               "--warmup=10ms", "--out", out});
  EXPECT_EQ(result.exit_status, 0) << result.error;
  EXPECT_EQ(result.output.find("hardly waited") != std::string::npos, alone)
      << result.output;
  std::map<std::string, double> waits;
  const Results stored = ReadResults(out).value();
  EXPECT_TRUE(stored.header.emulated());
  for (const Sample& sample : stored.samples) {
    waits[sample.variant] += sample.metrics.at("vcpu_wait") / 2;
    if (sample.variant == "off") {
      EXPECT_EQ(sample.counters.at("wake_boosts"), 0U);
    }
  }
  return waits;
}

// The lab's clock counts instructions, so the machine's own load moves no
// figure.
TEST_F(TrialInTheLab, GainsOnlyBesideAHogAndSurvivesSigkill) {
  MOVE_TO_LAB("--cpus", "2");
  ServerBesideHog guests(scratch());
  ASSERT_TRUE(SetAffinity(0, {1}));
  const pid_t server = guests.server().pid();
  const host::BackEndPtr back_end = host::FindBackEnd();
  ASSERT_OK(back_end->Choose(server, host::kSlice));

  ASSERT_OK(guests.StartServer());
  std::map<std::string, double> alone =
      WaitsInTrial(server, scratch() / "alone", true);
  ASSERT_OK(guests.StartHog());
  std::map<std::string, double> crowded =
      WaitsInTrial(server, scratch() / "crowded", false);
  EXPECT_LT(crowded["on"], crowded["off"] / 2);
  EXPECT_LT(std::abs(alone["off"] - alone["on"]), crowded["off"] / 20);

  const auto becomes = [&](bool as_it_was) {
    return Eventually([&] {
      return (back_end->PolicyOf(server)->own == host::kSlice) == as_it_was;
    });
  };
  EXPECT_EQ(back_end->PolicyOf(server)->own, host::kSlice);
  ASSERT_OK_AND_ASSIGN(
      const Process trial,
      Process::Start({.argv = {ToolPath(), "trial", absl::StrCat(server),
                               "--out", scratch() / "killed"}}));
  ASSERT_TRUE(becomes(false));
  kill(-trial.pid(), SIGKILL);
  EXPECT_TRUE(becomes(true));
}

}  // namespace

}  // namespace pvslice
