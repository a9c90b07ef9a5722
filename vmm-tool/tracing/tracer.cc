// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/tracer.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

// The header of libtracefs 1.6 passes an int for an enum, in an inline function
// that we never call. C++ accepts that only if there is an overload to take it.
struct tracefs_hist;
int tracefs_hist_command(tracefs_instance*, tracefs_hist*, int);

extern "C" {
#include <tracefs.h>
}

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "control/lease.h"

namespace pvslice {
namespace {

// A prime number of microseconds, so that it keeps no phase with any tick.
constexpr uint64_t kSampleEveryNs = 251000;
constexpr size_t kTraceKibPerCpu = 16384;

// A timer whose interrupts make the guest exit, which records where it was.
absl::StatusOr<Fd> OpenSampler(int cpu) {
  perf_event_attr attributes = {};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = kSampleEveryNs;
  Fd fd(static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
                                 PERF_FLAG_FD_CLOEXEC)));
  if (!fd.valid()) return ErrnoFailed("cannot start a sampling timer");
  return fd;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tracer>> Tracer::Create(
    const TracedThreads& threads, const std::vector<int>& cpus) {
  // Asked first, because the library would mount it.
  if (tracefs_tracing_dir_is_mounted(false, nullptr) != 1) {
    return CannotRunHere(
        "--trace needs tracefs: run `mount -t tracefs none "
        "/sys/kernel/tracing`");
  }
  tracefs_instance* instance = tracefs_instance_create(
      absl::StrCat(host::kTraceInstancePrefix, getpid()).c_str());
  if (instance == nullptr) {
    return CannotRunHere(
        ErrnoFailed("--trace cannot make an ftrace instance").message());
  }
  std::unique_ptr<Tracer> tracer(new Tracer(instance, cpus));
  RETURN_IF_ERROR(tracer->Stop());
  if (tracefs_instance_file_write(instance, "trace_clock", "mono") < 0)
    return ErrnoFailed("cannot choose the trace's clock");
  ASSIGN_OR_RETURN(std::string header, tracer->ReadText("events/header_page"));
  RETURN_IF_ERROR(tracer->decoder_.LearnPageHeader(std::move(header)));
  for (int cpu : cpus) {
    if (tracefs_instance_set_buffer_size(instance, kTraceKibPerCpu, cpu) < 0)
      return ErrnoFailed("cannot size the trace's buffer");
    ASSIGN_OR_RETURN(tracer->samplers_.emplace_back(), OpenSampler(cpu));
  }
  const auto any_of = [](const std::string& field,
                         const std::vector<pid_t>& pids) {
    return field + " == " + absl::StrJoin(pids, " || " + field + " == ");
  };
  const std::string ours = any_of("common_pid", threads.measured);
  std::vector<pid_t> woken = threads.measured;
  woken.insert(woken.end(), threads.vhost.begin(), threads.vhost.end());
  // PAUSE and external interrupt, as SVM and VMX number them.
  const std::string exits =
      "(isa == 2 && (exit_reason == 0x77 || exit_reason == 0x60)) || "
      "(isa == 1 && (exit_reason == 40 || exit_reason == 1))";
  for (const auto& [system, event, filter] :
       std::vector<std::tuple<const char*, const char*, std::string>>{
           {"sched", "sched_switch", ""},
           {"sched", "sched_wakeup", any_of("pid", woken)},
           {"kvm", "kvm_exit", absl::StrCat("(", ours, ") && (", exits, ")")},
           {"kvm", "kvm_hypercall", "(" + ours + ") && nr == 5"},
           {"kvm", "kvm_slice", ""},
           {"kvm", "kvm_holder_preempted", ours},
           {"kvm", "kvm_ranked_yield", ours}}) {
    // A stock host lacks the last three.
    if (tracefs_event_file_exists(instance, system, event, "format"))
      RETURN_IF_ERROR(tracer->Enable(system, event, filter));
  }
  return tracer;
}

Tracer::~Tracer() {
  tracefs_instance_destroy(instance_);
  tracefs_instance_free(instance_);
}

absl::StatusOr<std::string> Tracer::ReadText(const std::string& file) const {
  const std::unique_ptr<char, void (*)(void*)> text(
      tracefs_instance_file_read(instance_, file.c_str(), nullptr), free);
  if (text == nullptr) return ErrnoFailed("cannot read the trace's " + file);
  return std::string(text.get());
}

absl::Status Tracer::Enable(const char* system, const char* event,
                            const std::string& filter) {
  ASSIGN_OR_RETURN(
      const std::string format,
      ReadText(absl::StrCat("events/", system, "/", event, "/format")));
  RETURN_IF_ERROR(decoder_.LearnEvent(system, format));
  if ((!filter.empty() &&
       tracefs_event_file_write(instance_, system, event, "filter",
                                filter.c_str()) < 0) ||
      tracefs_event_file_write(instance_, system, event, "enable", "1") < 0) {
    return ErrnoFailed(absl::StrCat("cannot trace ", event));
  }
  return absl::OkStatus();
}

absl::Status Tracer::Start() const {
  return tracefs_trace_on(instance_) == 0
             ? absl::OkStatus()
             : ErrnoFailed("cannot start the trace");
}
absl::Status Tracer::Stop() const {
  return tracefs_trace_off(instance_) == 0
             ? absl::OkStatus()
             : ErrnoFailed("cannot stop the trace");
}

absl::StatusOr<std::vector<TraceEvent>> Tracer::Read() {
  for (int cpu : cpus_) {
    ASSIGN_OR_RETURN(const std::string stats,
                     ReadText(absl::StrCat("per_cpu/cpu", cpu, "/stats")));
    if (!absl::StrContains(stats, "\noverrun: 0\n")) {
      return Failed("the trace overflowed 16 MiB on CPU ", cpu,
                    "; use a shorter --time");
    }
  }
  struct Reading {
    TraceDecoder* decoder;
    std::vector<TraceEvent> events;
  } reading = {&decoder_};
  const auto take = [](tep_event*, tep_record* record, int, void* context) {
    auto& [decoder, events] = *static_cast<Reading*>(context);
    if (const std::optional<TraceEvent> event = decoder->Decode(record))
      events.push_back(*event);
    return 0;
  };
  if (tracefs_iterate_raw_events(decoder_.handle(), instance_, nullptr, 0, take,
                                 &reading) < 0) {
    return ErrnoFailed("cannot read the trace");
  }
  return std::move(reading.events);
}

}  // namespace pvslice
