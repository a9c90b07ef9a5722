// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/flavour.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace pvslice {
std::string Flavour::name() const {
  constexpr std::array<const char*, 4> kEndings = {"", "-unpatched",
                                                   "-optional", "-debug"};
  return series + kEndings.at(static_cast<size_t>(kind));
}

std::string Flavour::suffix() const {
  return name() == kLinuxSeries[0] ? "" : "-" + name();
}

std::vector<Flavour> AllFlavours() {
  using enum Flavour::Kind;
  std::vector<Flavour> all;
  for (const char* series : kLinuxSeries) {
    for (const Flavour::Kind kind : {kOurs, kUnpatched, kOptional, kDebug})
      all.push_back({series, kind});
  }
  return all;
}

std::vector<std::string> FlavourNames() {
  std::vector<std::string> names;
  for (const Flavour& flavour : AllFlavours()) names.push_back(flavour.name());
  return names;
}

absl::StatusOr<Flavour> FindFlavour(const std::string& name) {
  for (const Flavour& flavour : AllFlavours()) {
    if (absl::EqualsIgnoreCase(flavour.name(), name)) return flavour;
  }
  return BadInput("there is no Linux \"", name.substr(0, 100), "\"; there are ",
                  absl::StrJoin(FlavourNames(), ", "));
}

}  // namespace pvslice
