// SPDX-License-Identifier: GPL-2.0-or-later
// The guest's end of the conversation in protocol/messages.h.
#ifndef PVSLICE_AGENT_AGENT_H_
#define PVSLICE_AGENT_AGENT_H_

#include "base/file.h"
#include "harness/driver.h"

namespace pvslice {

// Greets the host, then serves its requests until the port closes.
absl::Status ServeAsAgent(Fd port, DriverTable drivers);

}  // namespace pvslice

#endif  // PVSLICE_AGENT_AGENT_H_
