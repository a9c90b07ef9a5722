// SPDX-License-Identifier: GPL-2.0-or-later
#include "manual/losses.h"

#include "absl/strings/strip.h"
#include "base/table.h"
#include "manual/cell.h"
#include "report/cases.h"
#include "report/tables.h"
#include "report/verdict.h"

namespace pvslice {
namespace {

bool HasNoMechanism(const VariantSummary& variant) {
  return variant.name == "stock" || variant.name == "tuned" ||
         variant.name == "observe";
}

bool LosesIn(const Metric& metric, const VariantSummary& ours,
             const VariantSummary& stock) {
  const std::optional<Change> change = ChangeBetween(stock, ours, metric.name);
  if (metric.diagnostic || !change) return false;
  // A neighbour that keeps what it is entitled to has lost nothing of its own.
  if (metric.by_difference && ours.MedianOf(metric.name) <= 0) return false;
  return OutcomeOf(metric, *change) == Outcome::kWorse;
}

}  // namespace

std::string LossTable(const StoredRuns& runs) {
  Table table = {.columns = {{"run", false},
                             {"case", false},
                             {"variant", false},
                             {"what is worse", false},
                             {"than `stock` or `observe`", true},
                             {"than `tuned`", true}}};
  for (const auto& [name, run] : runs) {
    for (const CaseAnalysis& each : run.cases) {
      for (const VariantSummary& ours : each.variants) {
        if (HasNoMechanism(ours)) continue;
        for (const MetricAnalysis& measured : each.metrics) {
          std::string stock, tuned;
          for (const VariantSummary& other : each.variants) {
            if (!HasNoMechanism(other) ||
                !LosesIn(measured.metric, ours, other))
              continue;
            // A shortfall says more than its change, most of which the guest
            // used to forfeit.
            (other.name == "tuned" ? tuned : stock) =
                FigureCell(
                    absl::StrCat(measured.metric.by_difference
                                     ? absl::StrCat("median ", other.name, ",",
                                                    ours.name)
                                     : absl::StrCat("interval ", ours.name, "/",
                                                    other.name),
                                 " ", measured.metric.name),
                    run, each)
                    .value();
          }
          if (stock.empty() && tuned.empty()) continue;
          table.rows.push_back(
              {absl::StrCat("`", name, "`"),
               std::string(absl::StripPrefix(CaseLabel(each.name), "load ")),
               absl::StrCat("`", ours.name, "`"), measured.metric.title, stock,
               tuned});
        }
      }
    }
  }
  return table.rows.empty() ? "There is none.\n" : TableAsMarkdown(table);
}

}  // namespace pvslice
