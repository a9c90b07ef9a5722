// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/topology.h"

#include "host/cpu_controller.h"

namespace pvslice::host {

Topology Topology::Read(const SystemFiles& files) {
  return {ParseCpuMask(files.Text("sys/devices/system/cpu/online")),
          ParseCpuMask(files.Text("sys/devices/system/cpu/isolated")) |
              ParseCpuMask(files.Text(FindCgroupMounts(files).v2 +
                                      "/cpuset.cpus.isolated"))};
}

Placement Topology::Place(const CpuMask& affinity, int last_cpu) const {
  Placement place = {affinity.none() ? online : affinity};
  if (online.any()) place.allowed &= online;
  const CpuMask apart = place.allowed & isolated;
  if (last_cpu >= 0 && static_cast<size_t>(last_cpu) < apart.size() &&
      apart[last_cpu]) {
    place.cpus = {last_cpu};
    place.stranded = place.allowed.count() > 1;
  } else {
    place.cpus =
        ListCpus(apart == place.allowed ? apart : place.allowed ^ apart);
  }
  return place;
}

}  // namespace pvslice::host
