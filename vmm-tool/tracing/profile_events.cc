// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/profile_events.h"

#include <event-parse.h>

#include <string_view>
#include <vector>

#include "base/status.h"

namespace pvslice {
namespace {

// kvm_exit's `isa`, and PAUSE as each numbers it.
constexpr uint64_t kIsaVmx = 1;
constexpr uint64_t kVmxPause = 40;
constexpr uint64_t kSvmPause = 0x77;
constexpr uint64_t kKickHypercall = 5;
// The bits of sched_switch's prev_state that each name a way to be asleep.
constexpr uint64_t kSleepStates = 0xff;

std::vector<const char*> FieldsRead(std::string_view event) {
  if (event == "sched_switch") return {"prev_pid", "next_pid", "prev_state"};
  if (event == "sched_wakeup") return {"pid"};
  if (event == "kvm_exit") return {"guest_rip", "isa", "exit_reason"};
  if (event == "kvm_hypercall") return {"nr", "a1"};
  if (event == "kvm_ranked_yield") return {"accepted"};
  if (event == "kvm_slice") return {"event"};
  return {};
}

}  // namespace

TraceDecoder::TraceDecoder() : handle_(tep_alloc(), tep_free) {
  tep_set_long_size(handle(), sizeof(long));
}

absl::Status TraceDecoder::LearnPageHeader(std::string text) {
  if (tep_parse_header_page(handle(), text.data(), text.size(), sizeof(long)) !=
      0)
    return Failed("cannot understand the header of the trace's pages");
  return absl::OkStatus();
}

absl::Status TraceDecoder::LearnEvent(const std::string& system,
                                      const std::string& text) {
  tep_event* event = nullptr;
  tep_parse_format(handle(), &event, text.data(), text.size(), system.c_str());
  if (event == nullptr)
    return Failed("cannot understand the format of an event of ", system);
  for (const char* field : FieldsRead(event->name)) {
    if (tep_find_field(event, field) == nullptr) {
      return CannotRunHere("--trace needs the field ", field, " of ",
                           event->name, ", which this kernel lacks");
    }
  }
  return absl::OkStatus();
}

std::optional<TraceEvent> TraceDecoder::Decode(tep_record* record) {
  tep_event* event = tep_find_event_by_record(handle(), record);
  if (event == nullptr) return std::nullopt;
  const std::optional<TraceEvent::What> what = WhatOf(event, record);
  if (!what) return std::nullopt;
  return TraceEvent{.thread = tep_data_pid(handle(), record),
                    .cpu = record->cpu,
                    .at_us = static_cast<int64_t>((record->ts + 500) / 1000),
                    .what = *what};
}

std::optional<TraceEvent::What> TraceDecoder::WhatOf(tep_event* event,
                                                     tep_record* record) {
  const auto number = [&](const char* field) -> uint64_t {
    unsigned long long value = 0;
    tep_read_number_field(tep_find_field(event, field), record->data, &value);
    return value;
  };
  const auto pid = [&](const char* field) {
    return static_cast<pid_t>(number(field));
  };
  const std::string_view name = event->name;
  if (name == "sched_switch") {
    return TraceEvent::Switch{pid("prev_pid"), pid("next_pid"),
                              (number("prev_state") & kSleepStates) == 0};
  }
  if (name == "sched_wakeup") return TraceEvent::Wakeup{pid("pid")};
  if (name == "kvm_exit") {
    const uint64_t pause = number("isa") == kIsaVmx ? kVmxPause : kSvmPause;
    return TraceEvent::GuestExit{number("guest_rip"),
                                 number("exit_reason") == pause};
  }
  if (name == "kvm_hypercall" && number("nr") == kKickHypercall)
    return TraceEvent::Kick{number("a1")};
  if (name == "kvm_holder_preempted") return TraceEvent::HolderPreempted{};
  if (name == "kvm_ranked_yield" && number("accepted") != 0)
    return TraceEvent::AcceptedYield{};
  if (name == "kvm_slice") return SliceOf(number("event"), record);
  return std::nullopt;
}

// The numbers are the kernel's own, and only their names are documented.
TraceEvent::Slice TraceDecoder::SliceOf(uint64_t number, tep_record* record) {
  using enum TraceEvent::Slice;
  if (const auto known = slices_.find(number); known != slices_.end())
    return known->second;
  trace_seq printed = {};
  trace_seq_init(&printed);
  tep_print_event(handle(), &printed, record, "%s", TEP_PRINT_INFO);
  const std::string text(printed.buffer, printed.len);
  trace_seq_destroy(&printed);
  const std::map<std::string, TraceEvent::Slice> words = {
      {"granted", kGranted},
      {"returned", kReturned},
      {"borrowed", kBorrowed},
      {"boosted", kBorrowed},
      {"turn-joined", kBorrowed}};
  const auto word = words.find(text.substr(text.rfind(' ') + 1));
  return slices_[number] = word == words.end() ? kOther : word->second;
}

}  // namespace pvslice
