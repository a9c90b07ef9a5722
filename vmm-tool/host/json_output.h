// SPDX-License-Identifier: GPL-2.0-or-later
// How the commands that read a host write JSON.
#ifndef PVSLICE_HOST_JSON_OUTPUT_H_
#define PVSLICE_HOST_JSON_OUTPUT_H_

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

namespace pvslice::host {

using Json = nlohmann::json;

// In ASCII, with a newline. An indent of -1 gives one line.
inline std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

inline double Rounded(double value) { return std::round(value * 1000) / 1000; }

inline Json TextOrNull(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

}  // namespace pvslice::host

#endif  // PVSLICE_HOST_JSON_OUTPUT_H_
