// SPDX-License-Identifier: GPL-2.0-or-later
// A small PV guest whose two vCPUs preempt each other, on the lab's host.
#ifndef PVSLICE_SUPPORT_TEST_GUEST_H_
#define PVSLICE_SUPPORT_TEST_GUEST_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "build/image.h"
#include "experiment/fleet.h"
#include "vm/kvm_stats.h"
#include "vm/vm.h"

namespace pvslice {

// An image with more in it. Call this outside the lab first.
Path BuiltImage(const std::string& name, const Recipe& recipe);

// For a Fleet whose guests prepare no workload.
GuestFiles PlainGuestFiles(const Launcher& launcher = {});

VmSpec TestGuestSpec(const Path& logs, const std::string& kernel = "kernel");

absl::StatusOr<std::unique_ptr<Vm>> BootTestGuest(const VmSpec& spec);

// The script's exit status.
absl::StatusOr<int> RunScript(Vm& vm, const std::string& script);

// Without a `time`, it runs until it is stopped.
request::Run TestLoad(const std::string& workload, const std::string& time = "",
                      int threads = 2);

// Returns once the load has begun.
absl::Status StartLoad(Vm& vm, const request::Run& load);

// Two guests of one vCPU each, which share CPU 0 of the lab's host.
class ServerBesideHog {
 public:
  explicit ServerBesideHog(const Path& logs);

  Vm& server() const { return *guests_[0]->vm; }
  Vm& hog() const { return *guests_[1]->vm; }

  absl::Status StartServer();  // It wakes often, for a moment.
  absl::Status StartHog();     // It computes.

 private:
  Cgroup parent_;
  Fleet fleet_;
  std::vector<Guest*> guests_;
};

// Threads on both vCPUs contend for a kernel spinlock, until stopped.
absl::Status StartLockLoad(Vm& vm);
absl::Status StopLockLoad(Vm& vm);

// What KVM counts in the next 200 ms.
absl::StatusOr<Counters> CountAWhile(const Vm& vm);

// Fails unless a lock load gets extensions, and gives most of them back.
absl::Status CheckGrants(Vm& vm);

}  // namespace pvslice

#endif  // PVSLICE_SUPPORT_TEST_GUEST_H_
