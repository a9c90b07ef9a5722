// SPDX-License-Identifier: GPL-2.0-or-later
// What a host's CPUs do besides running vCPUs. Every amount is in CPUs: the
// seconds spent in each second.
#ifndef PVSLICE_HOST_WORK_H_
#define PVSLICE_HOST_WORK_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "host/service.h"
#include "host/system_files.h"
#include "host/topology.h"

namespace pvslice::host {

// The VM that a kernel thread of this name works for, or else `pid`. Before
// Linux 6.4, vhost's workers are processes of their own.
int ProcessServedBy(absl::string_view thread, int pid);

struct BusyThread {
  // Its process, or for a kernel thread such as vhost-4700, the one it serves.
  int owner = 0;
  std::string thread;   // "IO iothread1".
  std::string process;  // "zstd (backup.service)".
  Service service;
  bool realtime = false;
  bool interrupts = false;  // ksoftirqd, or a threaded handler.
  bool blocked = false;     // In state D, at the end of the watch.
  double run = 0;
  double wait = 0;
  CpuList cpus;
  std::vector<std::string> cgroups;
};

struct CpuLoad {
  double tasks = 0;
  double interrupts = 0;
  double stolen = 0;  // By a hypervisor under this host.
};

struct Work {
  std::vector<BusyThread> threads;
  double light_threads = 0;  // Together, those too light to be listed.
  std::map<int, CpuLoad> cpus;
};

// One reading of every thread's and every CPU's counters.
class WorkReading {
 public:
  WorkReading(const SystemFiles& files, const std::unordered_set<int>& vcpus);

  // Averages since each thread started, and since boot.
  Work SinceStart(const Topology& topology, double uptime) const;
  Work Since(const WorkReading& earlier, const Topology& topology,
             double seconds) const;

 private:
  struct ThreadRun {
    int pid = 0;
    uint64_t run_ns = 0;
    uint64_t wait_ns = 0;
  };
  struct ThreadLoad {
    double run = 0;
    double wait = 0;
  };

  void Add(const Topology& topology, const std::map<int, ThreadLoad>& loads,
           Work& work) const;

  const SystemFiles& files_;
  std::unordered_map<int, ThreadRun> threads_;
  std::map<int, CpuLoad> cpus_;  // In seconds since boot.
};

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_WORK_H_
