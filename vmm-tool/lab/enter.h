// SPDX-License-Identifier: GPL-2.0-or-later
// The way into the lab for every command that has --lab.
#ifndef PVSLICE_LAB_ENTER_H_
#define PVSLICE_LAB_ENTER_H_

#include <string>

#include "absl/status/statusor.h"
#include "build/workspace.h"
#include "lab/lab.h"

namespace pvslice {

// Whether a command should call EnterLab(): on the lab's host, --lab has no
// effect.
bool MustEnterLab(bool lab_flag);

// What a command takes into the lab.
struct LabVisit {
  Path folder;  // The only one that it can write to.
  // The flag that names `folder` in there, such as "--out". Empty if the user's
  // own words name it already.
  std::string folder_flag;
  Path logs;  // Gets lab.log, the console of the lab's host.
  bool interactive = false;
};

// Runs our own command line again on the lab's host, and returns its exit
// status. The caller sets the CPUs and memory that it needs in `options`.
absl::StatusOr<int> EnterLab(const Workspace& workspace, LabOptions options,
                             const LabVisit& visit);

}  // namespace pvslice

#endif  // PVSLICE_LAB_ENTER_H_
