// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/printed_metrics.h"

#include "absl/strings/ascii.h"
#include "base/json_lines.h"
#include "base/printable.h"
#include "base/status.h"

namespace pvslice {

absl::StatusOr<std::map<std::string, double>> MetricsOnLastLine(
    const std::string& output) {
  const absl::string_view text = absl::StripTrailingAsciiWhitespace(output);
  const std::string line(text.substr(text.rfind('\n') + 1));
  const Json object = Json::parse(line, nullptr, false);
  if (!object.is_object()) {
    return Failed(
        "the last line of output must be a JSON object of numbers, but it is "
        "\"",
        Printable(line.substr(0, 200)), "\"");
  }
  std::map<std::string, double> metrics;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_number())
      return Failed("the metric \"", Printable(name.substr(0, 100)), "\" is ",
                    value.type_name(), ", not a number");
    metrics[name] = value;
  }
  return metrics;
}

}  // namespace pvslice
