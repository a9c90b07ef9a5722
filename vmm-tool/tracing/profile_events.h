// SPDX-License-Identifier: GPL-2.0-or-later
// The host's trace events that a profile is made from, and how they are read
// from ftrace's binary records.
#ifndef PVSLICE_TRACING_PROFILE_EVENTS_H_
#define PVSLICE_TRACING_PROFILE_EVENTS_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "absl/status/status.h"

struct tep_event;
struct tep_handle;
struct tep_record;

namespace pvslice {

struct TraceEvent {
  struct Switch {
    pid_t from = 0;
    pid_t to = 0;
    bool preempted = false;  // `from` is still runnable.
  };
  struct Wakeup {
    pid_t woken = 0;
  };
  struct GuestExit {
    uint64_t rip = 0;
    bool pause = false;
  };
  // KVM_HC_KICK_CPU, which ends a lock waiter's halt.
  struct Kick {
    uint64_t apic_id = 0;
  };
  struct HolderPreempted {};
  struct AcceptedYield {};
  enum class Slice { kGranted, kReturned, kBorrowed, kOther };
  using What = std::variant<Switch, Wakeup, GuestExit, Kick, HolderPreempted,
                            AcceptedYield, Slice>;

  pid_t thread = 0;  // That was running.
  int cpu = 0;
  int64_t at_us = 0;
  What what;
};

// Records have no fixed layout, so it learns each from the running kernel.
class TraceDecoder {
 public:
  TraceDecoder();

  // `text` is that of tracefs's events/header_page.
  absl::Status LearnPageHeader(std::string text);
  // `text` is that of events/SYSTEM/NAME/format. An error if it lacks a field
  // that Decode() reads.
  absl::Status LearnEvent(const std::string& system, const std::string& text);

  // Nothing for a record that a profile has no use for.
  std::optional<TraceEvent> Decode(tep_record* record);

  tep_handle* handle() const { return handle_.get(); }

 private:
  std::optional<TraceEvent::What> WhatOf(tep_event* event, tep_record* record);
  TraceEvent::Slice SliceOf(uint64_t number, tep_record* record);

  std::unique_ptr<tep_handle, void (*)(tep_handle*)> handle_;
  std::map<uint64_t, TraceEvent::Slice> slices_;  // By the kernel's number.
};

}  // namespace pvslice

#endif  // PVSLICE_TRACING_PROFILE_EVENTS_H_
