// SPDX-License-Identifier: GPL-2.0-or-later
// A cgroup v2 that exists for as long as its owner does.
#ifndef PVSLICE_VM_CGROUP_H_
#define PVSLICE_VM_CGROUP_H_

#include <sys/types.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/file.h"

namespace pvslice {

class Cgroup {
 public:
  // The parent of this process's VMs, with the CPU controller on. It also
  // removes the groups of earlier runs that were killed outright.
  static absl::StatusOr<Cgroup> CreateRoot();

  // The group that libvirt made for this QEMU, and that libvirt removes.
  static absl::StatusOr<Cgroup> OfLibvirtDomain(pid_t qemu);

  Cgroup(Cgroup&& other) noexcept
      : path_(std::move(other.path_)),
        ours_(std::exchange(other.ours_, false)) {}
  ~Cgroup();

  // It must go out of scope before its parent, and after its processes.
  absl::StatusOr<Cgroup> CreateChild(const std::string& name) const;

  // `quota` is in CPUs; 0 is none. An `idle` group has no weight: it runs when
  // no other wants to.
  absl::Status SetLimits(int weight, double quota, bool idle = false) const;

  absl::StatusOr<absl::Duration> CpuTime() const;

  const Path& path() const { return path_; }

 private:
  explicit Cgroup(Path path, bool ours = true)
      : path_(std::move(path)), ours_(ours) {}
  Path path_;
  bool ours_;
};

}  // namespace pvslice

#endif  // PVSLICE_VM_CGROUP_H_
