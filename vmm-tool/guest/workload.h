// SPDX-License-Identifier: GPL-2.0-or-later
// What a workload is given, and what it reports.
#ifndef PVSLICE_GUEST_WORKLOAD_H_
#define PVSLICE_GUEST_WORKLOAD_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "guest/histogram.h"

namespace pvslice {

// See docs/experiments.md for each.
struct WorkloadOptions {
  int threads = 1;
  int producers = 1;
  int consumers = 1;
  int size = 0;
  int in_flight = 1;
  double rate = 0;
  std::string busy_wait;
  std::string abuse;
  std::string user_lock;  // See Variant.
  std::vector<std::string> command;
  absl::Duration warmup;
  absl::Duration time;
};

// Tells the host when the measured time starts and ends.
class Window {
 public:
  virtual ~Window() = default;
  virtual absl::Status Begin() = 0;
  // Returns when the time is up, or when the host says so.
  virtual absl::Status Hold() = 0;
  virtual absl::Status End() = 0;
};

struct Measurement {
  double seconds = 0;
  double operations = 0;
  std::vector<uint64_t> by_thread;      // Empty if not known.
  Histogram latency;                    // Likewise.
  std::map<std::string, double> extra;  // What only this workload can tell.
};

class Workload {
 public:
  virtual ~Workload() = default;
  // Once for each boot: starts whatever server the workload needs.
  virtual absl::Status Prepare(const WorkloadOptions&) {
    return absl::OkStatus();
  }
  virtual absl::StatusOr<Measurement> Run(const WorkloadOptions& options,
                                          Window* window) = 0;
};

// Each is defined in the file of its name.
std::unique_ptr<Workload> MakeAbuse();
std::unique_ptr<Workload> MakeAmqp();
std::unique_ptr<Workload> MakeBusy();
std::unique_ptr<Workload> MakeCommand();
std::unique_ptr<Workload> MakeDbench();
std::unique_ptr<Workload> MakeFiles();
std::unique_ptr<Workload> MakeFutex();
std::unique_ptr<Workload> MakeHackbench();
std::unique_ptr<Workload> MakeIpi();
std::unique_ptr<Workload> MakeLocks();
std::unique_ptr<Workload> MakePgbench();
std::unique_ptr<Workload> MakeStall();
std::unique_ptr<Workload> MakeTlb();
std::unique_ptr<Workload> MakeUserLocks();
std::unique_ptr<Workload> MakeWake();

}  // namespace pvslice

#endif  // PVSLICE_GUEST_WORKLOAD_H_
