// SPDX-License-Identifier: GPL-2.0-or-later
// The JSON of `pvslice top`.
#include "host/json_output.h"
#include "monitoring/top.h"

namespace pvslice::host {
namespace {

Json RowJson(const TopRow& row) {
  Json json;
  json["vm"] = row.name;
  json["id"] = TextOrNull(row.id);
  json["uuid"] = TextOrNull(row.uuid);
  json["pid"] = row.pid;
  json["vcpus"] = row.vcpus;
  Json& totals = json["totals"] = row.totals.kvm;
  totals["cpu_seconds"] = Rounded(row.totals.run_seconds());
  totals["wait_seconds"] = Rounded(row.totals.wait_seconds());
  const TopRates rates = row.rates.value_or(TopRates{});
  const auto known = [&](double value) {
    return row.rates ? Json(Rounded(value)) : Json();
  };
  json["seconds"] = known(rates.seconds);
  json["cpu_percent"] = known(rates.cpu_percent);
  json["wait_percent"] = known(rates.wait_percent);
  json["p99_wait_us"] =
      rates.p99_wait ? Json(Rounded(1e6 * *rates.p99_wait)) : Json();
  json["throttled_percent"] = known(rates.throttled_percent);
  Json& per_second = json["per_second"] = Json::object();
  for (const auto& [name, rate] : rates.per_second) {
    per_second[name] = Rounded(rate);
  }
  return json;
}

}  // namespace

std::string TopAsJson(const std::vector<TopRow>& rows, absl::Time time) {
  const std::string stamp =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
  std::string lines;
  for (const TopRow& row : rows) {
    Json json = RowJson(row);
    json["time"] = stamp;
    lines += Dump(json, -1);
  }
  return lines;
}

}  // namespace pvslice::host
