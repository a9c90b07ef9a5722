// SPDX-License-Identifier: GPL-2.0-or-later
// What pvslice says to a guest's agent or to a client outside the guest, and
// what they answer: one JSON object on each line.
//
//   request   events in answer
//   (none)    Ready, once, from an agent that has booted
//   Exec      Output and Alive in any number, then Exit
//   Symbols   WaitLoops
//   Freeze    Done, once all other programs are told to stop for a pause
//   Thaw      Done
//   Prepare   Done
//   Run       Begin, End, Result; End waits for Stop if the job says so
//
// Error can take the place of any of them. A client serves only the last two.
#ifndef PVSLICE_PROTOCOL_MESSAGES_H_
#define PVSLICE_PROTOCOL_MESSAGES_H_

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/json_lines.h"
#include "protocol/histogram.h"
#include "protocol/job.h"

namespace pvslice {

// A guest kernel function in which a CPU does nothing but wait.
struct WaitLoop {
  uint64_t start = 0;
  uint64_t end = 0;
  bool for_ipi = false;  // Otherwise for a lock.
};

// On the host's monotonic clock.
struct SlowRequest {
  int64_t due_us = 0;
  int64_t sent_us = 0;
  int64_t answered_us = 0;
};

// The most of a program's output that a Result carries: its end.
inline constexpr size_t kMostOutputBytes = 4096;

namespace request {

struct Exec {
  static constexpr const char* kName = "exec";
  std::vector<std::string> argv;
  std::string root;  // To chroot into; empty for the user's disk or initrd.
  std::string directory;
  std::map<std::string, std::string> environment;
  bool on_console = false;
};
struct Symbols {
  static constexpr const char* kName = "symbols";
};
struct Freeze {
  static constexpr const char* kName = "freeze";
};
struct Thaw {
  static constexpr const char* kName = "thaw";
};
struct Prepare {
  static constexpr const char* kName = "prepare";
  Job job;
};
struct Run {
  static constexpr const char* kName = "run";
  Job job;
};
struct Stop {
  static constexpr const char* kName = "stop";
};

}  // namespace request

namespace event {

struct Ready {
  static constexpr const char* kName = "ready";
  std::string kernel;
  std::string command_line;
  bool pv_slice = false;
  int cpus = 0;
};
struct Output {
  static constexpr const char* kName = "output";
  bool is_stderr = false;
  std::string base64;
};
struct Alive {
  static constexpr const char* kName = "alive";
};
struct Exit {
  static constexpr const char* kName = "exit";
  int status = 0;
};
struct WaitLoops {
  static constexpr const char* kName = "wait_loops";
  std::vector<WaitLoop> loops;
};
struct Done {
  static constexpr const char* kName = "done";
};
struct Begin {
  static constexpr const char* kName = "begin";
};
struct End {
  static constexpr const char* kName = "end";
};
struct Result {
  static constexpr const char* kName = "result";
  double seconds = 0;
  double operations = 0;
  std::vector<uint64_t> by_thread;  // Empty if not known.
  Histogram latency;                // Likewise.
  // What only this workload can tell, each in its metric's unit.
  std::map<std::string, double> metrics;
  std::string output;
  // From a client of ours: the slowest hundredth, up to 64, the worst first.
  std::vector<SlowRequest> slowest;
};
struct Error {
  static constexpr const char* kName = "error";
  std::string message;
};

}  // namespace event

using Request =
    std::variant<request::Exec, request::Symbols, request::Freeze,
                 request::Thaw, request::Prepare, request::Run, request::Stop>;
using Event =
    std::variant<event::Ready, event::Output, event::Alive, event::Exit,
                 event::WaitLoops, event::Done, event::Begin, event::End,
                 event::Result, event::Error>;

Json ToJson(Request message);
Json ToJson(Event message);
// A field that is missing, unknown or of another type is an error.
absl::StatusOr<Request> ParseRequest(Json json);
absl::StatusOr<Event> ParseEvent(Json json);

template <typename... Messages>
const char* NameOf(const std::variant<Messages...>& message) {
  return std::visit([](const auto& one) { return one.kName; }, message);
}

}  // namespace pvslice

#endif  // PVSLICE_PROTOCOL_MESSAGES_H_
