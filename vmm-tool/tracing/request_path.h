// SPDX-License-Identifier: GPL-2.0-or-later
// Follows a slow request through a trace, from when it was due to its reply.
#ifndef PVSLICE_TRACING_REQUEST_PATH_H_
#define PVSLICE_TRACING_REQUEST_PATH_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tracing/profile.h"

namespace pvslice {

// The host cannot see which thread has a request. So a moment goes to the first
// of these stages that is true of the VM as a whole, and among waits to
// the longest.
enum class Stage {
  kClientLate,
  kVhostWaits,
  kVcpuWaits,
  kGuestRuns,
  kVhostRuns,
  kAsleep,  // The request is on the wire, or the guest waits for a timer.
};

struct PathStep {
  Stage stage = Stage::kAsleep;
  int64_t us = 0;
  std::string words;  // Such as "vCPU 2 waits behind a neighbour".
};

using RequestPath = std::vector<PathStep>;

// A path for each of `requests` that `trace` covers, in their order.
std::vector<RequestPath> FollowRequests(
    const std::vector<TraceEvent>& trace, const TracedThreads& threads,
    const std::vector<SlowRequest>& requests);

// The metrics tail_client_late, tail_vhost_waits and so on: the microseconds
// that the mean path spends in each stage. None without paths.
std::map<std::string, double> TailSplit(const std::vector<RequestPath>& paths);

std::string PathsAsText(const std::vector<RequestPath>& paths);

}  // namespace pvslice

#endif  // PVSLICE_TRACING_REQUEST_PATH_H_
