// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/guests.h"

#include <algorithm>
#include <numeric>

namespace pvslice {
namespace {

// The CPUs that the guest gets of `capacity`, when `mine` of its vCPUs and
// `theirs` of its neighbours' compete, and none can use more than one.
double WeightedShare(const Settings& settings, double capacity, double mine,
                     double theirs) {
  const double claim = mine * settings.weight;
  if (claim == 0) return 0;
  const double by_weight =
      capacity * claim / (claim + theirs * settings.neighbour_weight);
  return std::min(mine, std::max(by_weight, capacity - theirs));
}

}  // namespace

std::vector<GuestKind> GuestsOf(const Experiment& experiment, const Case& of,
                                const Variant& variant) {
  const Settings& settings = of.settings;
  std::vector<GuestKind> kinds = {{.workload = experiment.workload,
                                   .cpus = settings.cpus,
                                   .memory_mib = settings.memory,
                                   .append = settings.append,
                                   .cpu_flags = settings.cpu_flags,
                                   .busy_wait = settings.busy_wait,
                                   .pv_slice = variant.pv_guest,
                                   .pause_exits = variant.pause_exits}};
  if (experiment.workload == "user-locks")
    kinds.front().append += std::string(" ") + kOwnRseqArea;
  for (int seat = 1; seat <= std::ssize(of.neighbour_threads); ++seat) {
    GuestKind kind = settings.neighbour == "copy"
                         ? kinds.front()
                         : GuestKind{.cpus = settings.cpus, .memory_mib = 160};
    kind.seat = seat;
    kinds.push_back(kind);
  }
  return kinds;
}

int FirstCpu(const Case& of, int seat, int host_cpus) {
  return seat * of.settings.cpus % host_cpus;
}

Entitlement EntitlementOf(const Case& of, int host_cpus) {
  const Settings& settings = of.settings;
  const double theirs = std::accumulate(of.neighbour_threads.begin(),
                                        of.neighbour_threads.end(), 0);
  Entitlement entitled;
  double their_reach =
      std::min<double>(theirs, host_cpus);  // If they were alone.
  double in_use = std::min<double>(host_cpus, settings.cpus + theirs);
  if (settings.placement == "pooled") {
    entitled.measured =
        WeightedShare(settings, host_cpus, settings.cpus, theirs);
  } else {
    std::vector<int> mine(host_cpus);
    std::vector<int> others(host_cpus);
    for (int vcpu = 0; vcpu < settings.cpus; ++vcpu) ++mine[vcpu % host_cpus];
    for (int seat = 1; seat <= std::ssize(of.neighbour_threads); ++seat) {
      for (int vcpu = 0; vcpu < of.neighbour_threads[seat - 1]; ++vcpu) {
        ++others[(FirstCpu(of, seat, host_cpus) + vcpu) % host_cpus];
      }
    }
    their_reach = in_use = 0;
    for (int cpu = 0; cpu < host_cpus; ++cpu) {
      entitled.measured += WeightedShare(settings, 1, mine[cpu], others[cpu]);
      their_reach += std::min(1, others[cpu]);
      in_use += std::min(1, mine[cpu] + others[cpu]);
    }
  }
  if (settings.quota > 0)
    entitled.measured = std::min(entitled.measured, settings.quota);
  entitled.neighbours = std::min(their_reach, in_use - entitled.measured);
  return entitled;
}

}  // namespace pvslice
