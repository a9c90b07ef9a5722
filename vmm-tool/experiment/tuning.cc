// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/tuning.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "stats/quantile.h"

namespace pvslice {
namespace {

// No candidate wins on fewer samples.
constexpr int kFewestToWin = 3;

// Lower is better.
double Cost(const Metric& metric,
            const std::map<std::string, double>& metrics) {
  const auto value = metrics.find(metric.name);
  if (value == metrics.end()) return INFINITY;
  return metric.better == Better::kHigher ? -value->second : value->second;
}

// Successive halving: each round gives every candidate that is left one more
// sample, and keeps the better half.
class Races {
 public:
  Races(const Metric& metric, const TryParameters& attempt)
      : metric_(metric), attempt_(attempt) {}

  absl::StatusOr<Parameters> Winner(std::vector<Parameters> field) {
    for (int round = 1; field.size() > 1; ++round) {
      if (field.size() == 2) round = std::max(round, kFewestToWin);
      std::map<Parameters, double> costs;
      for (const Parameters& candidate : field) {
        ASSIGN_OR_RETURN(costs[candidate], CostAfter(round, candidate));
      }
      std::ranges::stable_sort(
          field, {}, [&](const Parameters& one) { return costs.at(one); });
      field.resize((field.size() + 1) / 2);
    }
    return field.front();
  }

  Tuning Record(const Parameters& chosen) const {
    Tuning tuning = {.parameters = chosen};
    for (const auto& [parameters, samples] : samples_) {
      std::map<std::string, std::vector<double>> values;
      for (const Sample& sample : samples) {
        for (const auto& [name, value] : sample.metrics) {
          if (name == metric_.name || name.starts_with("neighbour_"))
            values[name].push_back(value);
        }
      }
      TuningCandidate& candidate = tuning.candidates.emplace_back(
          TuningCandidate{parameters, static_cast<int>(samples.size())});
      for (const auto& [name, all] : values)
        candidate.metrics[name] = Median(all);
    }
    return tuning;
  }

 private:
  // Over its first `rounds` samples, so that all are judged on the same
  // requests.
  absl::StatusOr<double> CostAfter(int rounds, const Parameters& candidate) {
    std::vector<Sample>& samples = samples_[candidate];
    std::vector<double> costs;
    for (int round = 1; round <= rounds; ++round) {
      if (std::ssize(samples) < round) {
        ASSIGN_OR_RETURN(const std::optional<Sample> sample,
                         attempt_(candidate, round));
        samples.push_back(sample.value_or(Sample()));
      }
      costs.push_back(Cost(metric_, samples[round - 1].metrics));
    }
    return std::isinf(std::ranges::max(costs)) ? INFINITY : Median(costs);
  }

  const Metric& metric_;
  const TryParameters& attempt_;
  std::map<Parameters, std::vector<Sample>> samples_;
};

// The scheduler takes slices from 0.1 ms to 100 ms; its default is 0.7 to 2.8.
std::vector<Parameters> SliceCandidates(const TuningSpace& space) {
  std::vector<Parameters> all = {{}};
  for (const char* ns : {"100000", "250000", "500000", "1000000", "10000000"})
    all.push_back({{kBaseSlice, ns}});
  for (const char* ns : {"100000", "500000", "10000000"})
    all.push_back({{kThreadSlice, ns}});
  // The shorter slice preempts the longer, so give the neighbours long ones.
  for (const char* ns : {"100000", "500000"})
    all.push_back({{kBaseSlice, "10000000"}, {kThreadSlice, ns}});
  std::erase_if(all, [&](const Parameters& one) {
    return (!space.base_slice && one.contains(kBaseSlice)) ||
           (!space.thread_slice && one.contains(kThreadSlice));
  });
  return all;
}

// `base`, and `base` with each of the values.
std::vector<Parameters> Varying(const Parameters& base, const char* name,
                                const std::vector<std::string>& values) {
  std::vector<Parameters> all = {base};
  for (const std::string& value : values) all.emplace_back(base)[name] = value;
  return all;
}

}  // namespace

absl::StatusOr<Tuning> SearchTuning(const TuningSpace& space,
                                    const TryParameters& attempt) {
  Races races(space.metric, attempt);
  ASSIGN_OR_RETURN(Parameters best, races.Winner(SliceCandidates(space)));
  ASSIGN_OR_RETURN(best,
                   races.Winner(Varying(best, kHaltPoll, {"0", "2000000"})));
  ASSIGN_OR_RETURN(best, races.Winner(Varying(best, kPvSchedYield, {"off"})));
  return races.Record(best);
}

absl::StatusOr<Tuning> RunOffTuning(const TuningSpace& space,
                                    const Tuning& searched,
                                    const TryParameters& attempt) {
  constexpr size_t kFinalists = 5;
  std::vector<TuningCandidate> ranked = searched.candidates;
  std::ranges::stable_sort(ranked, {}, [&](const TuningCandidate& one) {
    return Cost(space.metric, one.metrics);
  });
  std::vector<Parameters> field = {{}};
  if (!searched.parameters.empty()) field.push_back(searched.parameters);
  for (TuningCandidate& candidate : ranked) {
    // The runners-up among the slices, with the rest as the winner had it.
    for (const char* name : {kHaltPoll, kPvSchedYield}) {
      candidate.parameters.erase(name);
      if (searched.parameters.contains(name))
        candidate.parameters[name] = searched.parameters.at(name);
    }
    if (field.size() < kFinalists &&
        std::ranges::count(field, candidate.parameters) == 0)
      field.push_back(candidate.parameters);
  }
  Races races(space.metric, attempt);
  ASSIGN_OR_RETURN(const Parameters best, races.Winner(field));
  return races.Record(best);
}

absl::StatusOr<Tuning> ConfirmTuning(const Metric& metric, Tuning chosen,
                                     const TryParameters& attempt) {
  // No search has so many rounds, so these have requests of their own.
  constexpr int kFirstRound = 100;
  int failures = 0;
  for (int i = 0; i < kConfirmationSamples / 2 && !chosen.parameters.empty();
       ++i) {
    std::vector<Parameters> pair = {{}, chosen.parameters};
    if (i % 2 == 1) std::ranges::reverse(pair);
    std::map<Parameters, double> costs;
    for (const Parameters& one : pair) {
      ASSIGN_OR_RETURN(const std::optional<Sample> sample,
                       attempt(one, kFirstRound + i));
      costs[one] = Cost(metric, sample.value_or(Sample()).metrics);
    }
    if (costs[chosen.parameters] >= costs[{}] && ++failures > 1)
      chosen.parameters.clear();
  }
  return chosen;
}

}  // namespace pvslice
