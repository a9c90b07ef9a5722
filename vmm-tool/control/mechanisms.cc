// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/mechanisms.h"

namespace pvslice::host {

std::vector<std::string> MechanismNames(Mechanisms mask) {
  std::vector<std::string> names;
  for (const Mechanism& mechanism : kMechanisms) {
    if ((mask & mechanism.bit) != 0) names.emplace_back(mechanism.name);
  }
  return names;
}

Mechanisms Effective(Mechanisms wanted, Mechanisms switched_on) {
  const Mechanisms on = wanted & switched_on;
  return (on & kRankedYield) != 0 ? on : on & ~kNeedRankedYield;
}

}  // namespace pvslice::host
