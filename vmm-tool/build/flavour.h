// SPDX-License-Identifier: GPL-2.0-or-later
// Which Linux to build: a series, and what goes on top of it.
#ifndef PVSLICE_BUILD_FLAVOUR_H_
#define PVSLICE_BUILD_FLAVOUR_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice {

inline constexpr std::array<const char*, 2> kLinuxSeries = {"7.3", "6.12"};

struct Flavour {
  enum class Kind {
    kOurs,
    kUnpatched,
    kOptional,  // Ours, and the patches that are outside the default series.
    kDebug,     // Ours, with lockdep, KASAN and injected faults.
  };

  std::string series = kLinuxSeries[0];
  Kind kind = Kind::kOurs;

  // Such as "6.12" or "7.3-debug".
  std::string name() const;
  // "" for the default, otherwise "-" and the name.
  std::string suffix() const;
};

// The one of kLinuxSeries that is the fewest releases away from `series`, such
// as "6.14". Empty if that is no version.
std::string NearestLinuxSeries(const std::string& series);

std::vector<Flavour> AllFlavours();
std::vector<std::string> FlavourNames();
absl::StatusOr<Flavour> FindFlavour(const std::string& name);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_FLAVOUR_H_
