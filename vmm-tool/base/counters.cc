// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/counters.h"

namespace pvslice {

Counters Increase(const Counters& from, const Counters& to) {
  Counters increase;
  for (const auto& [name, count] : to) {
    if (const auto before = Find(from, name)) {
      increase[name] = Increase(*before, count);
    }
  }
  return increase;
}

std::optional<uint64_t> Find(const Counters& counters,
                             const std::string& name) {
  const auto found = counters.find(name);
  if (found == counters.end()) return std::nullopt;
  return found->second;
}

}  // namespace pvslice
