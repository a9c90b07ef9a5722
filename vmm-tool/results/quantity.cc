// SPDX-License-Identifier: GPL-2.0-or-later
#include "results/quantity.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace pvslice {
namespace {

struct TimeUnit {
  double nanoseconds;
  // The first is the one that is printed.
  std::array<const char*, 5> spellings;
};

// Falling. The second spelling of µs has the Greek letter, not the micro sign.
constexpr std::array<TimeUnit, 4> kTimeUnits = {{
    {1e9, {"s", "sec", "secs", "second", "seconds"}},
    {1e6, {"ms", "msec", "msecs", "millisecond", "milliseconds"}},
    {1e3, {"µs", "\u03bcs", "us", "usec", "microseconds"}},
    {1, {"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"}},
}};

}  // namespace

std::string GroupThousands(std::string digits) {
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) {
    digits.insert(at, ",");
  }
  return digits;
}

std::string FormatNumber(double value) {
  if (std::isnan(value)) return "n/a";
  const double size = std::abs(value);
  const std::string sign = value < 0 ? "-" : "";
  if (size == 0) return "0";
  if (std::isinf(size)) return sign + "∞";
  if (size < 0.001 || size >= 1e15) return absl::StrFormat("%.2e", value);
  if (size >= 99.95) {
    return sign + GroupThousands(absl::StrFormat("%.0f", size));
  }
  // 9.996 rounds up to a number with one more digit before the point.
  const double magnitude = std::floor(std::log10(size / 0.9995));
  return absl::StrFormat("%.*f", 2 - static_cast<int>(magnitude), value);
}

std::optional<double> NanosecondsIn(const std::string& unit) {
  const absl::string_view text = absl::StripAsciiWhitespace(unit);
  for (const TimeUnit& time : kTimeUnits) {
    for (const char* spelling : time.spellings) {
      if (absl::EqualsIgnoreCase(text, spelling)) return time.nanoseconds;
    }
  }
  return std::nullopt;
}

DisplayUnit UnitFor(double typical, const std::string& stored_unit) {
  const double size = std::abs(typical);
  if (size == 0 || !std::isfinite(size)) return {stored_unit};
  if (const std::optional<double> stored = NanosecondsIn(stored_unit)) {
    for (const TimeUnit& time : kTimeUnits) {
      if (size * *stored >= 0.9995 * time.nanoseconds ||
          &time == &kTimeUnits.back()) {
        return {time.spellings[0], *stored / time.nanoseconds};
      }
    }
  }
  if (size < 0.1 && absl::EndsWith(stored_unit, "/s")) {
    const std::string what = stored_unit.substr(0, stored_unit.size() - 1);
    if (size * 60 >= 0.9995) return {what + "min", 60};
    return {what + "h", 3600};
  }
  return {stored_unit};
}

std::string FormatQuantity(double value, const std::string& stored_unit) {
  return FormatQuantity(value, stored_unit, value);
}

std::string FormatQuantity(double value, const std::string& stored_unit,
                           double typical) {
  DisplayUnit unit = UnitFor(typical, stored_unit);
  if (value != 0 && std::abs(value * unit.factor) < 0.1 &&
      NanosecondsIn(stored_unit)) {
    unit = UnitFor(value, stored_unit);
  }
  const bool joined = unit.name.empty() || unit.name == "%";
  return absl::StrCat(FormatNumber(value * unit.factor), joined ? "" : " ",
                      unit.name);
}

}  // namespace pvslice
