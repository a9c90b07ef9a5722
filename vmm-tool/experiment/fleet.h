// SPDX-License-Identifier: GPL-2.0-or-later
// The guests of a batch: each booted once, and paused while it is not needed.
#ifndef PVSLICE_EXPERIMENT_FLEET_H_
#define PVSLICE_EXPERIMENT_FLEET_H_

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "experiment/client.h"
#include "experiment/guests.h"
#include "tracing/profile.h"
#include "vm/cgroup.h"
#include "vm/kvm_stats.h"
#include "vm/link.h"
#include "vm/vm.h"

namespace pvslice {

// What guests are started with.
struct GuestFiles {
  Path qemu;
  Launcher launcher;  // libvirt's, or empty.
  // For guests that run the workload.
  Path kernel;
  Path initrd;
  OwnGuest own;
  Programs programs;
  Path client;  // The load generator.
  // For the others.
  Path neighbour_kernel;
  Path neighbour_initrd;
};

struct Guest {
  // In this order, so that the cgroup outlives its processes.
  Cgroup cgroup;
  std::unique_ptr<Vm> vm;
  KvmStats stats;
  std::unique_ptr<Client> client;  // If it is served.
  bool works = false;              // It runs the experiment's workload.
  int boot = 0;  // Counts the fleet's boots of guests that work, from 1.
  bool rehearsed = false;
  int thread_slice_ns = 0;
  std::optional<std::vector<WaitLoop>> wait_loops;  // Once a trace needs them.
  bool running = true;

  // Who runs its jobs.
  Peer& driver() const { return client ? static_cast<Peer&>(*client) : *vm; }
};

class Fleet {
 public:
  Fleet(GuestFiles files, const Cgroup* root, std::vector<int> host_cpus,
        Path logs, absl::Duration timeout, std::vector<int> client_cpus = {});

  // Has exactly these guests running, each ready for its workload.
  absl::StatusOr<std::vector<Guest*>> Provide(
      const std::vector<GuestKind>& kinds);

  // Ends every guest.
  void Dismiss() { guests_.clear(); }
  // Ends those that run the workload, so that they boot again when needed.
  void DismissWorkers();

 private:
  absl::StatusOr<Guest> Boot(const GuestKind& kind);
  absl::Status Prepare(const GuestKind& kind, const std::optional<Link>& link,
                       Guest* guest) const;
  absl::Status RunOnly(const std::vector<GuestKind>& kinds);

  GuestFiles files_;
  const Cgroup* root_;
  std::vector<int> host_cpus_;
  Path logs_;
  absl::Duration timeout_;
  std::vector<int> client_cpus_;
  std::map<GuestKind, Guest> guests_;
  int boots_ = 0;
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_FLEET_H_
