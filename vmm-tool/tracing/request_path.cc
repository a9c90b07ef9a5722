// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/request_path.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace pvslice {
namespace {

// A time in which one of the VM's threads ran, or waited to.
struct Stretch {
  int64_t start_us = 0;
  int64_t end_us = 0;
  Stage stage = Stage::kAsleep;
  std::string words;
};

class StretchFinder {
 public:
  explicit StretchFinder(const TracedThreads& threads) {
    for (int vcpu = 0; vcpu < std::ssize(threads.measured); ++vcpu)
      own_[threads.measured[vcpu]] = {.name = absl::StrCat("vCPU ", vcpu)};
    for (const pid_t thread : threads.vhost)
      own_[thread] = {.name = "vhost", .vhost = true};
    for (const std::vector<pid_t>& neighbour : threads.neighbours)
      neighbours_.insert(neighbour.begin(), neighbour.end());
  }

  void Take(const TraceEvent& event) {
    if (const auto* wakeup = std::get_if<TraceEvent::Wakeup>(&event.what)) {
      const auto woken = own_.find(wakeup->woken);
      if (woken != own_.end() && !woken->second.since)
        woken->second.since = event.at_us;
    }
    const auto* change = std::get_if<TraceEvent::Switch>(&event.what);
    if (change == nullptr) return;
    if (const auto from = own_.find(change->from); from != own_.end()) {
      Thread& thread = from->second;
      End(thread, event.at_us,
          thread.vhost ? Stage::kVhostRuns : Stage::kGuestRuns,
          absl::StrCat(" runs on CPU ", event.cpu));
      if (!change->preempted) thread.since.reset();
    }
    if (const auto to = own_.find(change->to); to != own_.end()) {
      End(to->second, event.at_us,
          to->second.vhost ? Stage::kVhostWaits : Stage::kVcpuWaits,
          " waits " + Behind(change->from));
    }
  }

  std::vector<Stretch> Finish() && { return std::move(stretches_); }

 private:
  struct Thread {
    std::string name;
    bool vhost = false;
    std::optional<int64_t> since;  // Absent while it sleeps.
  };

  void End(Thread& thread, int64_t now_us, Stage stage,
           const std::string& doing) {
    if (thread.since)
      stretches_.push_back({*thread.since, now_us, stage, thread.name + doing});
    thread.since = now_us;
  }

  std::string Behind(pid_t thread) const {
    if (thread == 0) return "for an idle CPU";
    if (own_.contains(thread)) return "behind " + own_.at(thread).name;
    return neighbours_.contains(thread) ? "behind a neighbour"
                                        : "behind another thread";
  }

  std::map<pid_t, Thread> own_;
  std::set<pid_t> neighbours_;
  std::vector<Stretch> stretches_;
};

// Of those that overlap, a moment goes to the first by this. The longest wait
// is the likeliest to have held the request up.
std::pair<Stage, int64_t> Precedence(const Stretch& one) {
  if (one.stage == Stage::kVhostWaits || one.stage == Stage::kVcpuWaits)
    return {Stage::kVhostWaits, one.start_us - one.end_us};
  return {one.stage, 0};
}

RequestPath PathOf(const SlowRequest& request,
                   const std::vector<Stretch>& stretches) {
  std::vector<Stretch> during = {
      {request.due_us, request.answered_us, Stage::kAsleep, "the VM sleeps"},
      {request.due_us, request.sent_us, Stage::kClientLate,
       "the client is late"}};
  absl::c_copy_if(stretches, std::back_inserter(during),
                  [&](const Stretch& one) {
                    return one.end_us > request.due_us &&
                           one.start_us < request.answered_us;
                  });
  RequestPath path;
  for (int64_t now = request.due_us, next = 0; now < request.answered_us;
       now = next) {
    const Stretch* first = during.data();
    next = request.answered_us;
    for (const Stretch& one : during) {
      if (one.end_us <= now) continue;
      next = std::min(next, one.start_us > now ? one.start_us : one.end_us);
      if (one.start_us <= now && Precedence(one) < Precedence(*first))
        first = &one;
    }
    if (path.empty() || path.back().words != first->words)
      path.push_back({first->stage, 0, first->words});
    path.back().us += next - now;
  }
  return path;
}

}  // namespace

std::vector<RequestPath> FollowRequests(
    const std::vector<TraceEvent>& trace, const TracedThreads& threads,
    const std::vector<SlowRequest>& requests) {
  if (trace.empty() || requests.empty()) return {};
  StretchFinder finder(threads);
  for (const TraceEvent& event : trace) finder.Take(event);
  const std::vector<Stretch> stretches = std::move(finder).Finish();
  std::vector<RequestPath> paths;
  for (const SlowRequest& request : requests) {
    if (request.due_us >= trace.front().at_us &&
        request.answered_us <= trace.back().at_us)
      paths.push_back(PathOf(request, stretches));
  }
  return paths;
}

std::map<std::string, double> TailSplit(const std::vector<RequestPath>& paths) {
  // By Stage.
  constexpr std::array kMetrics = {"tail_client_late", "tail_vhost_waits",
                                   "tail_vcpu_waits",  "tail_guest_runs",
                                   "tail_vhost_runs",  "tail_asleep"};
  std::map<std::string, double> metrics;
  if (paths.empty()) return metrics;
  for (const char* name : kMetrics) metrics[name] = 0;
  for (const RequestPath& path : paths) {
    for (const PathStep& step : path) {
      metrics[kMetrics.at(static_cast<size_t>(step.stage))] +=
          static_cast<double>(step.us) / static_cast<double>(paths.size());
    }
  }
  return metrics;
}

std::string PathsAsText(const std::vector<RequestPath>& paths) {
  std::string text;
  for (const RequestPath& path : paths) {
    int64_t total_us = 0;
    std::string steps;
    for (const PathStep& step : path) {
      absl::StrAppendFormat(&steps, "%8d µs  %s\n", step.us, step.words);
      total_us += step.us;
    }
    absl::StrAppend(&text, "\nA request that took ", total_us, " µs:\n", steps);
  }
  return text;
}

}  // namespace pvslice
