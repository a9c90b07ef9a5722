// SPDX-License-Identifier: GPL-2.0-or-later
// How pvslice passes a command line to pvslice-lab, which a host may not have.
#ifndef PVSLICE_CLI_HAND_OVER_H_
#define PVSLICE_CLI_HAND_OVER_H_

#include "absl/status/status.h"

namespace pvslice {

// The subcommand of main()'s `argv` if it is one of the lab's, or else null.
const char* LabCommandIn(char** argv);

// Replaces this process with the pvslice-lab beside our own file, so signals,
// streams and the exit code need no forwarding. Returns only if that fails.
absl::Status HandOverToLab(const char* command, char** argv);

}  // namespace pvslice

#endif  // PVSLICE_CLI_HAND_OVER_H_
