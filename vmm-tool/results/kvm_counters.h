// SPDX-License-Identifier: GPL-2.0-or-later
// Those of KVM's counters that show what each mechanism did.
#ifndef PVSLICE_RESULTS_KVM_COUNTERS_H_
#define PVSLICE_RESULTS_KVM_COUNTERS_H_

#include <array>

namespace pvslice {

struct KvmCounter {
  const char* name;
  const char* help;
  bool in_top = false;    // It has a column in the table of `pvslice top`.
  bool upstream = false;  // A stock kernel has it too.
};

// In the order of display.
inline constexpr std::array<KvmCounter, 17> kKvmCounters = {{
    {"pause_exits", "PAUSE-loop exits.", true},
    {"directed_yield_successful", "Yield hypercalls that found their target.",
     true, true},
    {"ranked_yield_attempts", "Searches for a vCPU to yield to."},
    {"ranked_yields", "Yields to a ranked vCPU.", true},
    {"borrowed_runs", "Runs that a yield gave to its target."},
    {"yield_to_fallbacks", "Yields that fell back on upstream's yield_to()."},
    {"spread_moves", "Moves of a waited-for vCPU off a sibling's CPU."},
    {"wake_boosts", "Wake-ups of a vCPU that got a contended CPU at once.",
     true},
    {"io_thread_boosts", "The same for vhost and the VMM's other threads."},
    {"wake_boosts_refused", "Wake-ups of a vCPU that had to wait for a CPU."},
    {"co_starts", "Turns in which a vCPU was the first of its VM to run."},
    {"co_started_runs", "Turns in which it ran after a sibling had begun."},
    {"slice_requests", "Preemptions that met a request for more time."},
    {"slice_grants", "Slice extensions granted.", true},
    {"slice_returns", "Grants given back early."},
    {"slice_expiries", "Grants ended by the timer."},
    {"holder_preemptions", "vCPUs preempted in a critical section.", true},
}};

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_KVM_COUNTERS_H_
