// SPDX-License-Identifier: GPL-2.0-or-later
// Records what the host's scheduler and KVM do with a set of vCPU threads.
#ifndef PVSLICE_TRACING_TRACER_H_
#define PVSLICE_TRACING_TRACER_H_

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "tracing/profile.h"

struct tracefs_instance;

namespace pvslice {

// Uses an ftrace instance of its own, so other tracing is not disturbed.
class Tracer {
 public:
  // KVM's events are kept for the measured vCPUs only. Times are those of
  // CLOCK_MONOTONIC.
  static absl::StatusOr<std::unique_ptr<Tracer>> Create(
      const TracedThreads& threads, const std::vector<int>& cpus);
  Tracer(const Tracer&) = delete;
  ~Tracer();

  absl::Status Start() const;
  absl::Status Stop() const;
  // Takes the events out, in order of time; an error if any was dropped.
  absl::StatusOr<std::vector<TraceEvent>> Read();

 private:
  Tracer(tracefs_instance* instance, std::vector<int> cpus)
      : instance_(instance), cpus_(std::move(cpus)) {}

  absl::StatusOr<std::string> ReadText(const std::string& file) const;
  absl::Status Enable(const char* system, const char* event,
                      const std::string& filter);

  tracefs_instance* instance_;
  TraceDecoder decoder_;
  std::vector<int> cpus_;
  std::vector<Fd> samplers_;
};

}  // namespace pvslice

#endif  // PVSLICE_TRACING_TRACER_H_
