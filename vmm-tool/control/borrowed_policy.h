// SPDX-License-Identifier: GPL-2.0-or-later
// The record of a VM's own policy while the holder of the lease changes it.
#ifndef PVSLICE_CONTROL_BORROWED_POLICY_H_
#define PVSLICE_CONTROL_BORROWED_POLICY_H_

#include <optional>

#include "absl/status/status.h"
#include "control/mechanisms.h"
#include "host/vm_scanner.h"

namespace pvslice::host {

// Each `root` is "/", or a made-up tree. The caller has the lease.
absl::Status RecordBorrowedPolicy(const Path& root, const VmProcess& vm,
                                  std::optional<Mechanisms> own);

// Does nothing to a process that has since taken the VM's PID.
absl::Status ReturnBorrowedPolicy(const Path& root);

// The VmProcess::key() of the VM that is on record; empty if there is none.
std::string VmWithBorrowedPolicy(const Path& root);

}  // namespace pvslice::host

#endif  // PVSLICE_CONTROL_BORROWED_POLICY_H_
