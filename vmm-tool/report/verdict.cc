// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/prose.h"
#include "report/tuning.h"
#include "results/quantity.h"
#include "stats/quantile.h"

namespace pvslice {
namespace {

using Phrases = std::vector<std::string>;

// The variants that use our mechanisms, from the one that uses most.
constexpr std::array kOurVariants = {"full", "no-wake-q", "host", "slice",
                                     "yield"};

// A significant change in a lesser metric gets a mention from this size on.
constexpr double kSmallestMention = 0.01;
// The same for a loss that too few runs cannot confirm.
constexpr double kSmallestSuspicion = 0.1;
// A server that achieves less of the offered rate is not keeping up.
constexpr double kKeepingUp = 0.95;

// By the medians alone, whether or not the change is significant.
Outcome Leaning(const Metric& metric, const Change& change) {
  if (metric.better == Better::kNeither || change.difference.value == 0) {
    return Outcome::kUnclear;
  }
  return (change.difference.value > 0) == (metric.better == Better::kHigher)
             ? Outcome::kBetter
             : Outcome::kWorse;
}

// "better than stock (79% lower)".
std::string Standing(const Metric& metric, const Change& change,
                     const std::string& other) {
  if (change.difference.value == 0) return "the same as " + other;
  const Outcome leaning = Leaning(metric, change);
  std::string relation = "different from ";
  if (leaning != Outcome::kUnclear) {
    relation = leaning == Outcome::kBetter ? "better than " : "worse than ";
  }
  if (!change.significant()) {
    relation = change.decidable() ? "within noise of " : "perhaps " + relation;
  }
  return absl::StrCat(relation, other, " (", SizeInWords(metric, change), ")");
}

// "p99 fell from 11.9 ms to 2.50 ms".
std::string Movement(const Metric& metric, double from, double to,
                     bool noise = false) {
  const double typical = std::max(std::abs(from), std::abs(to));
  const std::string before = FormatQuantity(from, metric.unit, typical);
  const std::string after = FormatQuantity(to, metric.unit, typical);
  if (before == after) return absl::StrCat(metric.title, " stayed at ", after);
  const char* verb = to > from ? " rose" : " fell";
  return absl::StrCat(metric.title, noise ? " went" : verb, " from ", before,
                      " to ", after);
}

// Half a point of a share counts as much as a change of 1%.
double RelativeSize(const Metric& metric, const Change& change) {
  if (metric.by_difference) return std::abs(change.difference.value) / 50;
  return change.ratio ? std::abs(change.ratio->value - 1) : HUGE_VAL;
}

// Every pair of runs points the same way.
bool Unanimous(const Change& change) {
  const std::optional<Interval>& range = change.difference.interval;
  return !range || range->low > 0 || range->high < 0;
}

// One variant's changes in the metrics other than the headline.
struct SideEffects {
  Phrases losses;
  Phrases suspected_losses;
  Phrases gains;
  Phrases changes;  // In metrics that have no direction.
};

// Judges the variants of one case by the run's headline metric.
class CaseJudge {
 public:
  CaseJudge(const Analysis& run, const CaseAnalysis& each, Coverage coverage)
      : run_(run),
        case_(each),
        coverage_(coverage),
        metric_(run.headline),
        baseline_(each.variants.front()),
        lead_(MostComplete()) {}

  std::vector<Verdict> Judge() const {
    if (case_.variants.size() == 1) return {Unopposed(baseline_)};
    std::vector<Verdict> verdicts;
    if (lead_ != nullptr) verdicts.push_back(Against(*lead_));
    const bool lead_only = coverage_ == Coverage::kBrief && lead_ != nullptr &&
                           lead_->name == kOurVariants[0];
    for (const VariantSummary& variant : case_.variants) {
      if (lead_only || &variant == &baseline_ || &variant == lead_ ||
          IsControl(variant)) {
        continue;
      }
      verdicts.push_back(Against(variant));
    }
    for (const VariantSummary& variant : case_.variants) {
      if (IsControl(variant)) verdicts.push_back(Control(variant));
    }
    return verdicts;
  }

 private:
  bool IsControl(const VariantSummary& variant) const {
    return absl::StartsWith(variant.name, baseline_.name + "#");
  }

  // Of our variants other than the baseline, as named or else with parameters.
  // Null if none ran.
  const VariantSummary* MostComplete() const {
    for (const std::string name : kOurVariants) {
      const VariantSummary* plain = case_.FindVariant(name);
      if (plain != nullptr && plain != &baseline_) return plain;
      for (const VariantSummary& variant : case_.variants) {
        if (&variant != &baseline_ && !IsControl(variant) &&
            absl::StartsWith(variant.name, name + "@")) {
          return &variant;
        }
      }
    }
    return nullptr;
  }

  // Null unless it has the metric and is neither side of the comparison.
  const VariantSummary* TunedBeside(const VariantSummary& variant) const {
    const VariantSummary* tuned = case_.FindVariant(kTunedVariant);
    return tuned != nullptr && tuned != &variant && tuned != &baseline_ &&
                   tuned->values.contains(metric_.name)
               ? tuned
               : nullptr;
  }

  // " (tuned stock host: 3.40 ms; alone: 0.500 ms)", or nothing.
  std::string References(const VariantSummary& variant, double typical) const {
    Phrases phrases;
    for (const auto& [label, reference] :
         {std::pair{"tuned stock host: ", TunedBeside(variant)},
          {"alone: ", run_.AloneOf(case_)}}) {
      if (reference == nullptr) continue;
      if (const auto value = reference->MedianOf(metric_.name)) {
        phrases.push_back(label +
                          FormatQuantity(*value, metric_.unit, typical));
      }
    }
    return phrases.empty() ? "" : " (" + absl::StrJoin(phrases, "; ") + ")";
  }

  void AddNeighbour(const VariantSummary& variant, Phrases& details) const {
    const std::optional<double> kept = variant.MedianOf(kNeighbourCpuShare);
    const double before = baseline_.MedianOf(kNeighbourCpuShare).value_or(0);
    if (!kept || (*kept <= 0 && before <= 0)) return;
    Phrases others;
    for (const VariantSummary* other : {&baseline_, TunedBeside(variant)}) {
      if (other == nullptr || other == &variant) continue;
      if (const auto share = other->MedianOf(kNeighbourCpuShare)) {
        others.push_back(other->name + ": " + WholePercent(*share));
      }
    }
    details.push_back(absl::StrCat(
        "The neighbour kept ", ShareInWords(*kept),
        others.empty() ? "" : " (" + absl::StrJoin(others, "; ") + ")", "."));
  }

  void AddOverload(const VariantSummary& variant, Phrases& details) const {
    const std::optional<double> offered = variant.MedianOf(kOfferedRate);
    const std::optional<double> achieved = variant.MedianOf(kThroughput);
    if (!offered || !achieved || *achieved >= kKeepingUp * *offered) return;
    const std::string& unit = run_.header.throughput_unit;
    details.push_back(absl::StrCat(
        "Under ", variant.name, " the guest did not keep up: it served ",
        FormatQuantity(*achieved, unit, *offered), " of the ",
        FormatQuantity(*offered, unit), " offered."));
  }

  void AddSideEffect(const MetricAnalysis& measured, const Series& series,
                     const Change& change, SideEffects& effects) const {
    const Metric& metric = measured.metric;
    const Series& reference = measured.series[0];
    // A neighbour that keeps what it is entitled to has lost nothing of its
    // own.
    if (metric.by_difference &&
        std::max(series.median, reference.median) <= 0) {
      return;
    }
    const double size = RelativeSize(metric, change);
    if (change.difference.value == 0 || size < kSmallestMention) return;
    std::string phrase = Movement(metric, reference.median, series.median);
    // A figure with no unit says little by itself.
    if (metric.unit.empty()) {
      absl::StrAppend(&phrase, " (", SizeInWords(metric, change), ")");
    }
    if (reference.variant != baseline_.name) {
      absl::StrAppend(&phrase, " (against ", reference.variant, ")");
    }
    const Outcome leaning = Leaning(metric, change);
    if (!change.significant()) {
      if (leaning == Outcome::kWorse && !change.decidable() &&
          size >= kSmallestSuspicion && Unanimous(change)) {
        effects.suspected_losses.push_back(phrase);
      }
    } else if (leaning == Outcome::kWorse) {
      effects.losses.push_back(phrase);
    } else if (coverage_ == Coverage::kEverything ||
               !IsCatalogued(metric.name)) {
      (leaning == Outcome::kBetter ? effects.gains : effects.changes)
          .push_back(phrase);
    }
  }

  void AddSideEffects(const VariantSummary& variant, Verdict& verdict) const {
    SideEffects effects;
    for (const MetricAnalysis& measured : case_.metrics) {
      if (measured.metric.name == metric_.name || measured.metric.diagnostic) {
        continue;
      }
      for (const Series& series : measured.series) {
        if (series.variant == variant.name && series.change) {
          AddSideEffect(measured, series, *series.change, effects);
        }
      }
    }
    for (const auto& [label, phrases] :
         {std::pair{"Worse: ", &effects.losses},
          {"Perhaps worse: ", &effects.suspected_losses},
          {"Better: ", &effects.gains},
          {"Changed: ", &effects.changes}}) {
      if (phrases->empty()) continue;
      verdict.details.push_back(label + absl::StrJoin(*phrases, "; ") + ".");
    }
    if (effects.losses.empty()) return;
    if (verdict.outcome == Outcome::kBetter) verdict.outcome = Outcome::kMixed;
    if (verdict.outcome == Outcome::kUnclear) verdict.outcome = Outcome::kWorse;
  }

  // For a variant that the baseline cannot be set against.
  Verdict Unopposed(const VariantSummary& variant) const {
    Verdict verdict = {.variant = variant.name};
    const std::optional<double> value = variant.MedianOf(metric_.name);
    verdict.headline =
        absl::StrCat("With ", variant.name, ", ", metric_.title,
                     value ? " was " + FormatQuantity(*value, metric_.unit) +
                                 References(variant, *value)
                           : " has no value",
                     ".");
    if (value && &variant != &baseline_) {
      verdict.details.push_back("The baseline, " + baseline_.name +
                                ", has no value to compare it with.");
    }
    AddNeighbour(variant, verdict.details);
    AddOverload(variant, verdict.details);
    AddSideEffects(variant, verdict);
    return verdict;
  }

  Verdict Against(const VariantSummary& variant) const {
    const std::optional<Change> compared =
        ChangeBetween(baseline_, variant, metric_.name);
    if (!compared) return Unopposed(variant);
    const Change& change = *compared;
    const double from = Median(baseline_.values.at(metric_.name));
    const double to = Median(variant.values.at(metric_.name));
    const bool noise = change.decidable() && !change.significant();

    Verdict verdict = {variant.name, OutcomeOf(metric_, change)};
    verdict.headline = absl::StrCat("With ", variant.name, ", ",
                                    Movement(metric_, from, to, noise));
    if (verdict.outcome == Outcome::kWorse) {
      verdict.headline += ", which is worse";
    } else if (!change.significant()) {
      verdict.headline += noise ? ", which is within noise"
                                : absl::StrCat(", in too few ",
                                               change.counted(), " to be sure");
    }
    absl::StrAppend(&verdict.headline,
                    References(variant, std::max(std::abs(from), std::abs(to))),
                    ".");

    Phrases standings = {Standing(metric_, change, baseline_.name)};
    const VariantSummary* tuned = TunedBeside(variant);
    if (const std::optional<Change> rival =
            tuned != nullptr ? ChangeBetween(*tuned, variant, metric_.name)
                             : std::nullopt) {
      standings.push_back(Standing(metric_, *rival, tuned->name));
      const Outcome outcome = OutcomeOf(metric_, *rival);
      if (verdict.outcome == Outcome::kBetter && outcome != Outcome::kBetter) {
        verdict.outcome = Outcome::kMixed;
      } else if (outcome == Outcome::kWorse) {
        verdict.outcome = Outcome::kWorse;
      }
    }
    verdict.details.push_back("That is " + JoinWithAnd(standings) + ".");
    AddNeighbour(variant, verdict.details);
    if (&variant == lead_ || coverage_ == Coverage::kBrief) {
      AddOverload(baseline_, verdict.details);
    }
    AddOverload(variant, verdict.details);
    AddSideEffects(variant, verdict);
    return verdict;
  }

  Verdict Control(const VariantSummary& control) const {
    const std::optional<Change> compared =
        ChangeBetween(baseline_, control, metric_.name);
    if (!compared) return Unopposed(control);
    const Change& change = *compared;
    return {
        control.name,
        change.significant() ? Outcome::kWorse : Outcome::kUnclear,
        absl::StrCat("In the A/A control ", control.name, ", ", metric_.title,
                     " was ", SizeInWords(metric_, change),
                     change.significant()
                         ? ", which passes for significant: a difference of "
                           "that size is noise, so distrust others like it."
                         : ", which shows the error of the method.")};
  }

  const Analysis& run_;
  const CaseAnalysis& case_;
  Coverage coverage_;
  const Metric& metric_;
  const VariantSummary& baseline_;
  const VariantSummary* lead_;
};

}  // namespace

Outcome OutcomeOf(const Metric& metric, const Change& change) {
  return change.significant() ? Leaning(metric, change) : Outcome::kUnclear;
}

std::vector<CaseVerdicts> Verdicts(const Analysis& analysis,
                                   Coverage coverage) {
  std::vector<CaseVerdicts> contended;
  std::vector<CaseVerdicts> alone;
  for (const CaseAnalysis& each : analysis.cases) {
    (analysis.IsContended(each) ? contended : alone)
        .push_back({&each, CaseJudge(analysis, each, coverage).Judge()});
  }
  if (contended.empty()) return alone;
  for (CaseVerdicts& each : alone) {
    std::erase_if(each.verdicts, [](const Verdict& verdict) {
      return verdict.outcome != Outcome::kWorse;
    });
    if (!each.verdicts.empty()) contended.push_back(std::move(each));
  }
  return contended;
}

}  // namespace pvslice
