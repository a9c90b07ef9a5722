// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of the OpenMP program.
#ifndef PVSLICE_WORKLOADS_OPENMP_SETTINGS_H_
#define PVSLICE_WORKLOADS_OPENMP_SETTINGS_H_

#include "protocol/settings.h"

namespace pvslice::workloads::openmp {

struct GridSettings : ThreadSettings {
  using ThreadSettings::ThreadSettings;

  int rows = Integer(
      {"rows", "Rows of 256 cells that a thread updates between barriers"}, 12,
      1, 4096);
};

}  // namespace pvslice::workloads::openmp

#endif  // PVSLICE_WORKLOADS_OPENMP_SETTINGS_H_
