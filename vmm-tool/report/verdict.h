// SPDX-License-Identifier: GPL-2.0-or-later
// What a run showed, in sentences with real units.
#ifndef PVSLICE_REPORT_VERDICT_H_
#define PVSLICE_REPORT_VERDICT_H_

#include <string>
#include <vector>

#include "report/analysis.h"

namespace pvslice {

enum class Outcome {
  kUnclear,  // Within noise, too few runs, or a metric with no direction.
  kBetter,
  kMixed,  // Better than the baseline, but not than `tuned`, or at some cost.
  kWorse,
};

// Better or worse only if the change is significant.
Outcome OutcomeOf(const Metric& metric, const Change& change);

// On one variant in one case.
struct Verdict {
  std::string variant;
  Outcome outcome = Outcome::kUnclear;
  std::string headline;
  std::vector<std::string> details;
};

struct CaseVerdicts {
  const CaseAnalysis* analysis = nullptr;
  // Never empty. That on the most complete of our variants is first.
  std::vector<Verdict> verdicts;
};

enum class Coverage {
  // `full` if it ran, or else every variant, and controls. Of the other
  // metrics, the losses and any change in the experiment's own.
  kBrief,
  kEverything,  // Every variant, and every gain too.
};

// For each case in which the guest has a load beside it, and then for each
// other case in which a variant did worse. The result points into `analysis`.
std::vector<CaseVerdicts> Verdicts(const Analysis& analysis, Coverage coverage);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_VERDICT_H_
