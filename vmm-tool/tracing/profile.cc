// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/profile.h"

#include <algorithm>
#include <optional>

namespace pvslice {
namespace {

class Profiler {
 public:
  explicit Profiler(const TracedThreads& threads)
      : loops_(threads.loops), measured_(threads.measured) {
    for (int vcpu = 0; vcpu < std::ssize(measured_); ++vcpu)
      threads_[measured_[vcpu]] = {true, vcpu};
    for (const std::vector<pid_t>& neighbour : threads.neighbours) {
      for (int vcpu = 0; vcpu < std::ssize(neighbour); ++vcpu)
        threads_[neighbour[vcpu]] = {false, vcpu};
    }
  }

  void Take(const TraceEvent& event) {
    if (!origin_) origin_ = event.at_us;
    now_ = static_cast<double>(event.at_us - *origin_);
    const auto* slice = std::get_if<TraceEvent::Slice>(&event.what);
    if (const auto* change = std::get_if<TraceEvent::Switch>(&event.what)) {
      SwitchOut(*change);
      if (Thread* next = Find(change->to)) SwitchIn(*next, event.cpu);
    } else if (const auto* wakeup =
                   std::get_if<TraceEvent::Wakeup>(&event.what)) {
      Thread* woken = Find(wakeup->woken);
      if (woken != nullptr && woken->state != State::kRunning)
        Enter(*woken, State::kRunnable);
    } else if (slice != nullptr && *slice == TraceEvent::Slice::kBorrowed) {
      // It is reported by the thread that is about to be displaced.
      borrowed_[event.cpu] = true;
    } else if (Thread* thread = Find(event.thread);
               thread != nullptr && thread->measured) {
      if (thread->state == State::kUnknown) SwitchIn(*thread, event.cpu);
      TakeFromKvm(*thread, event);
    }
  }

  Profile Finish() && {
    for (auto& [pid, thread] : threads_) {
      if (thread.state == State::kRunning) EndSpan(thread);
      Enter(thread, State::kUnknown);
    }
    return std::move(profile_);
  }

 private:
  enum class State { kUnknown, kRunning, kRunnable, kHalted };
  struct Thread {
    bool measured = false;
    int vcpu = 0;
    State state = State::kUnknown;
    double since = 0;
    std::string doing = "useful";  // At its last sample.
    int cpu = 0;
    double span_start = 0;
    std::string bias;
    bool kicked = false;
    double denied_us = 0;                 // Runnable time so far.
    std::vector<double> siblings_denied;  // Theirs, at `since`.
  };

  Thread* Find(pid_t pid) {
    const auto found = threads_.find(pid);
    return found == threads_.end() ? nullptr : &found->second;
  }

  std::vector<double> Denied() {
    std::vector<double> denied;
    for (pid_t pid : measured_) {
      const Thread& thread = threads_[pid];
      denied.push_back(thread.denied_us + (thread.state == State::kRunnable
                                               ? now_ - thread.since
                                               : 0));
    }
    return denied;
  }

  // Books the time since the thread's last event.
  void Enter(Thread& thread, State state) {
    if (thread.measured) {
      const std::vector<double> denied = Denied();
      const std::string what = thread.state == State::kRunning    ? thread.doing
                               : thread.state == State::kRunnable ? "runnable"
                               : thread.kicked ? "halted_on_holder"
                                               : "idle";
      if (thread.state != State::kUnknown && now_ > thread.since) {
        profile_.activities.push_back({thread.vcpu, thread.since, now_, what});
        for (int other = 0; other < std::ssize(denied); ++other) {
          if (other == thread.vcpu || what == "useful" || what == "runnable" ||
              what == "idle")
            continue;
          profile_.waits[{thread.vcpu, other}] +=
              denied[other] - thread.siblings_denied[other];
        }
      }
      thread.denied_us = denied[thread.vcpu];
      thread.siblings_denied = denied;
    }
    thread.state = state;
    thread.since = now_;
    thread.kicked = false;
  }

  void EndSpan(Thread& thread) {
    const std::string state = !thread.bias.empty()       ? thread.bias
                              : thread.doing == "useful" ? "running"
                                                         : "spinning";
    std::vector<TimelineSpan>& spans = profile_.cpus.spans;
    if (now_ > thread.span_start) {
      spans.push_back({thread.cpu, thread.span_start, now_,
                       thread.measured ? "measured" : "neighbour", thread.vcpu,
                       state});
    }
    thread.span_start = now_;
  }

  void SwitchIn(Thread& thread, int cpu) {
    Enter(thread, State::kRunning);
    thread.cpu = cpu;
    thread.span_start = now_;
    thread.bias = std::exchange(borrowed_[cpu], false) ? "borrowed" : "";
  }

  void SwitchOut(const TraceEvent::Switch& change) {
    Thread* thread = Find(change.from);
    if (thread == nullptr) return;
    if (thread->state == State::kRunning) EndSpan(*thread);
    Enter(*thread, change.preempted ? State::kRunnable : State::kHalted);
  }

  void TakeFromKvm(Thread& thread, const TraceEvent& event) {
    std::vector<TimelineMark>& marks = profile_.cpus.marks;
    if (const auto* exit = std::get_if<TraceEvent::GuestExit>(&event.what)) {
      // The time since the last sample is booked to where the guest is now.
      const uint64_t rip = exit->rip;
      const auto loop =
          std::find_if(loops_.begin(), loops_.end(), [&](const WaitLoop& each) {
            return rip >= each.start && rip < each.end;
          });
      thread.doing = loop != loops_.end() && loop->for_ipi ? "ipi_wait"
                     : loop != loops_.end() || exit->pause ? "spinning"
                                                           : "useful";
      EndSpan(thread);
      // A borrowed run may turn into a turn of its own without a switch.
      if (thread.bias == "borrowed") thread.bias.clear();
      Enter(thread, State::kRunning);
    } else if (const auto* kick = std::get_if<TraceEvent::Kick>(&event.what)) {
      // APIC IDs are vCPU numbers here.
      if (kick->apic_id < measured_.size())
        threads_[measured_[kick->apic_id]].kicked = true;
    } else if (std::holds_alternative<TraceEvent::HolderPreempted>(
                   event.what)) {
      marks.push_back({event.cpu, now_, "holder preempted"});
    } else if (std::holds_alternative<TraceEvent::AcceptedYield>(event.what)) {
      marks.push_back({event.cpu, now_, "yield"});
    } else if (const auto* slice =
                   std::get_if<TraceEvent::Slice>(&event.what)) {
      const bool granted = *slice == TraceEvent::Slice::kGranted;
      EndSpan(thread);
      thread.bias = granted ? "granted" : "";
      if (granted) marks.push_back({event.cpu, now_, "grant"});
      if (*slice == TraceEvent::Slice::kReturned)
        marks.push_back({event.cpu, now_, "give-back"});
    }
  }

  std::vector<WaitLoop> loops_;
  std::vector<pid_t> measured_;
  std::map<pid_t, Thread> threads_;
  std::map<int, bool> borrowed_;
  std::optional<int64_t> origin_;
  double now_ = 0;
  Profile profile_;
};

}  // namespace

Profile MakeProfile(const std::vector<TraceEvent>& trace,
                    const TracedThreads& threads) {
  Profiler profiler(threads);
  for (const TraceEvent& event : trace) profiler.Take(event);
  return std::move(profiler).Finish();
}

}  // namespace pvslice
