// SPDX-License-Identifier: GPL-2.0-or-later
// hackbench with its own defaults, and a group of 40 processes for every four
// threads. One operation is one message.
#include "base/status.h"
#include "harness/repeated.h"

namespace pvslice::workloads::hackbench {
namespace {

class Hackbench : public Driver {
 public:
  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<ThreadSettings>(job));
    // Each of 20 senders writes 100 times to each of 20 receivers.
    constexpr int kMessagesInGroup = 20 * 100 * 20;
    const int groups = (options.threads + 3) / 4;
    ASSIGN_OR_RETURN(const Measurement runs,
                     RunRepeatedly({.argv = {"hackbench", "-f20", "-l100",
                                             absl::StrCat("-g", groups)}},
                                   job, window));
    // The time of a run is no message's latency.
    return Measurement{
        .seconds = runs.seconds,
        .operations = runs.operations * groups * kMessagesInGroup};
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<Hackbench>(); }

}  // namespace pvslice::workloads::hackbench
