// SPDX-License-Identifier: GPL-2.0-or-later
// Many small VMs, each with a lightly loaded Redis, beside a few batch hogs.
#include "workloads/workload.h"

#include <cmath>

#include "stats/quantile.h"
#include "workloads/redis/recipe.h"
#include "workloads/tenants/settings.h"

namespace pvslice::workloads::tenants {
namespace {

// The tenants together count as a load of 1x.
absl::StatusOr<Crowd> TenantsAndHogs(const SettingTexts& given, int host_cpus) {
  const TenantSettings settings(given);
  if (settings.neighbour != "busy")
    return BadInput("the hogs are the neighbours, so they must be \"busy\"");
  const double busy = (settings.load - 1) * host_cpus;
  if (busy < -0.01 || std::abs(busy - std::round(busy)) > 0.01) {
    return BadInput("the tenants count as 1x, so the hogs would have ", busy,
                    " vCPUs; that must be a whole number, or 0");
  }
  auto left = static_cast<int>(std::lround(busy));
  Crowd crowd = {.peers = settings.tenants - 1,
                 .neighbour_cpus = (left + settings.hogs - 1) / settings.hogs};
  if (crowd.neighbour_cpus > 64)
    return BadInput("a hog can have 64 vCPUs at most; set more hogs");
  for (; left > 0; left -= crowd.neighbour_cpus)
    crowd.neighbour_threads.push_back(std::min(left, crowd.neighbour_cpus));
  return crowd;
}

void CompareTenants(const Reports& reports,
                    std::map<std::string, double>* metrics) {
  std::vector<double> tails;
  tails.reserve(reports.measured.size());
  for (const event::Result& tenant : reports.measured)
    tails.push_back(tenant.latency.QuantileNs(0.99) / 1000);
  double& offered = (*metrics)["offered_rate"] = 0;
  double& late = (*metrics)["generator_late_p99"];
  for (event::Result tenant : reports.measured) {
    offered += tenant.metrics["offered_rate"];
    late = std::max(late, tenant.metrics["generator_late_p99"]);
  }
  (*metrics)["worst_tenant_p99"] = std::ranges::max(tails);
  (*metrics)["median_tenant_p99"] = Median(tails);
  for (const event::Result& hog : reports.neighbours)
    (*metrics)["hog_throughput"] += hog.operations / hog.seconds;
}

}  // namespace

Workload Declare() {
  Workload workload = OpenLoopWorkload(
      "requests/s",
      "The same as in `redis`, to each of several small VMs, beside hogs that "
      "only compute. The tenants together count as a load of `1x`, and the "
      "hogs share the rest. Metrics that do not name a tenant are of all "
      "tenants together.",
      ReadAs<TenantSettings>, redis::ServerRecipe());
  workload.headline = "worst_tenant_p99";
  workload.metrics = {
      {"worst_tenant_p99", "µs", "lower", "the worst tenant's p99"},
      {"median_tenant_p99", "µs", "lower", "the median tenant's p99"},
      {"hog_throughput", "loops/s", "higher", "the hogs' throughput"}};
  workload.crowd = TenantsAndHogs;
  workload.conclude = CompareTenants;
  return workload;
}

}  // namespace pvslice::workloads::tenants
