// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps our scheduler running on a host, with the policies that are chosen for
// it.
#ifndef PVSLICE_SCHEDULER_SUPERVISOR_H_
#define PVSLICE_SCHEDULER_SUPERVISOR_H_

#include <functional>
#include <ostream>

#include "absl/status/status.h"
#include "host/system_files.h"

namespace pvslice::host {

// Returns success after a signal, or once `done` says so; that is asked
// whenever the scheduler is running. Returns the reason if the kernel ejects
// the scheduler, or it has to step aside. It only pauses while the host is
// stopped.
absl::Status SuperviseScheduler(const SystemFiles& files, std::ostream& log,
                                const std::function<bool()>& done);

}  // namespace pvslice::host

#endif  // PVSLICE_SCHEDULER_SUPERVISOR_H_
