// SPDX-License-Identifier: GPL-2.0-or-later
// Serves a host's metrics to Prometheus.
#ifndef PVSLICE_MONITORING_EXPORTER_H_
#define PVSLICE_MONITORING_EXPORTER_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "host/system_files.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {

// Until an interrupt. `address` is PORT, on loopback, or HOST:PORT. Counters
// are read for each scrape, and the diagnosis is renewed every `interval`.
// `tracer` may be null. `listening` gets the URL.
absl::Status Export(const SystemFiles& files, WaitTracer* tracer,
                    const std::string& address, absl::Duration interval,
                    const std::function<void(const std::string&)>& listening);

}  // namespace pvslice::host

#endif  // PVSLICE_MONITORING_EXPORTER_H_
