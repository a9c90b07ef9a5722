// SPDX-License-Identifier: GPL-2.0-or-later
// Writes a metric's values in the unit that a person would choose.
#ifndef PVSLICE_RESULTS_QUANTITY_H_
#define PVSLICE_RESULTS_QUANTITY_H_

#include <optional>
#include <string>

namespace pvslice {

// At least three significant digits, with thousands grouped: "12,345", "0.250".
std::string FormatNumber(double value);

// "1234567" becomes "1,234,567".
std::string GroupThousands(std::string digits);

// The length of a unit of time such as "ms", "us" or "µs"; absent for any other
// text.
std::optional<double> NanosecondsIn(const std::string& unit);

struct DisplayUnit {
  std::string name;
  double factor = 1;  // A stored value times this is in the named unit.
};

// The unit for values about as large as `typical`, which is in `stored_unit`.
// Times range from ns to s, and a slow rate is given for a minute or an hour.
// Any other unit stays as it is.
DisplayUnit UnitFor(double typical, const std::string& stored_unit);

// "11.9 ms" for 11900 µs, and "1.20 runs/min" for 0.02 runs/s.
std::string FormatQuantity(double value, const std::string& stored_unit);

// The same in the unit that suits `typical`, so that figures which stand side
// by side can be compared. A far shorter time still gets a unit of its own.
std::string FormatQuantity(double value, const std::string& stored_unit,
                           double typical);

}  // namespace pvslice

#endif  // PVSLICE_RESULTS_QUANTITY_H_
