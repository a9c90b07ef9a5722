// SPDX-License-Identifier: GPL-2.0-or-later
// Works out from a trace where each vCPU's time went, and whom it waited for.
#ifndef PVSLICE_TRACING_PROFILE_H_
#define PVSLICE_TRACING_PROFILE_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "protocol/messages.h"
#include "results/results.h"
#include "tracing/profile_events.h"

namespace pvslice {

struct TracedThreads {
  std::vector<pid_t> measured;  // By vCPU.
  std::vector<std::vector<pid_t>> neighbours;
  std::vector<WaitLoop> loops;
  std::vector<pid_t> vhost;  // The measured guest's.
};

// A stretch of one measured vCPU's time.
struct Activity {
  int vcpu = 0;
  double start_us = 0;
  double end_us = 0;
  // "useful", "spinning", "ipi_wait", "halted_on_holder", "idle" or "runnable".
  std::string what;
};

struct Profile {
  std::vector<Activity> activities;
  Timeline cpus;  // The whole trace.
  // Microseconds that the first vCPU waited while the second was denied a CPU.
  std::map<std::pair<int, int>, double> waits;
};

// `trace` is in order of time.
Profile MakeProfile(const std::vector<TraceEvent>& trace,
                    const TracedThreads& threads);

// The metrics time_useful, time_spinning and so on, in percent.
std::map<std::string, double> TimeSplit(const Profile& profile);

// A few milliseconds around a preempted holder, a grant or a spin.
Timeline Excerpt(const Profile& profile);

// A table of each vCPU's time and waits.
std::string ProfileAsText(const Profile& profile);

// In the trace event format, which Perfetto opens.
std::string ProfileAsPerfetto(const Profile& profile);

}  // namespace pvslice

#endif  // PVSLICE_TRACING_PROFILE_H_
