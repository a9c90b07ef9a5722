// SPDX-License-Identifier: GPL-2.0-or-later
// Named counts that only rise, and how far they rose between two readings.
#ifndef PVSLICE_BASE_COUNTERS_H_
#define PVSLICE_BASE_COUNTERS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace pvslice {

using Counters = std::map<std::string, uint64_t>;

// Zero for a counter that was reset in between.
inline uint64_t Increase(uint64_t from, uint64_t to) {
  return to > from ? to - from : 0;
}

// For the counters that both have.
Counters Increase(const Counters& from, const Counters& to);

std::optional<uint64_t> Find(const Counters& counters, const std::string& name);

}  // namespace pvslice

#endif  // PVSLICE_BASE_COUNTERS_H_
