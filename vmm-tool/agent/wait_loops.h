// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the kernel functions in which a CPU only waits, for the host's profile.
#ifndef PVSLICE_AGENT_WAIT_LOOPS_H_
#define PVSLICE_AGENT_WAIT_LOOPS_H_

#include <string>

#include "protocol/messages.h"

namespace pvslice {

// From the text of /proc/kallsyms.
std::vector<WaitLoop> FindWaitLoops(const std::string& kallsyms);

}  // namespace pvslice

#endif  // PVSLICE_AGENT_WAIT_LOOPS_H_
