// SPDX-License-Identifier: GPL-2.0-or-later
// VMs that lose to their neighbours by weight.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

Finding WeightFinding(const Handicap& handicap) {
  const Vms& vms = handicap.vms;
  const CpuSetting& weight = handicap.weight;
  if (weight.file.empty()) {
    return {"low-weight", SeverityFor(vms), vms,
            "Its vCPU threads have a nice value above 0, or the idle policy, "
            "which lowers their weight.",
            "Start it without nice or chrt, or run renice on its threads."};
  }
  const std::string unit = Path(weight.file).parent_path().filename();
  const std::string how = unit.ends_with(".slice") && !KubeletOwns(weight.file)
                              ? HowToSet(unit, "CPUWeight=N")
                              : HowTo(Change::kWeight, vms);
  const std::string raise = absl::StrCat(
      "Raise the weight", how, ".",
      handicap.counted_per_thread
          ? " This kernel counts a weight once for each runnable thread, so "
            "VMs need the same weight, whatever their size."
          : "");
  if (weight.value < 0.75 * handicap.usual) {
    return {"low-weight", SeverityFor(vms), vms,
            absl::StrFormat("/%s %s, and %s is %.0f, so it "
                            "loses to them whenever CPUs are contended.",
                            weight.file,
                            weight.file.ends_with("idle")
                                ? "gives it the lowest weight"
                                : absl::StrFormat("is %.0f", weight.value),
                            handicap.usual_is, handicap.usual),
            raise};
  }
  return {
      "weight-per-vcpu", SeverityFor(vms), vms,
      absl::StrFormat("/%s is %.0f, which %.0f vCPUs share. Each has a weight "
                      "of %.3g, and its neighbours' vCPUs have %.3g.",
                      weight.file, weight.value, handicap.vcpus,
                      handicap.per_vcpu, handicap.usual_per_vcpu),
      handicap.counted_per_thread
          ? absl::StrCat("Raise the weight", how,
                         ", or give it a CPU for each vCPU.")
          : absl::StrCat("Give each VM a weight in proportion to its vCPUs",
                         how, ".")};
}

}  // namespace

void CheckWeight(const Accounts& accounts, Findings& findings) {
  for (const Handicap& handicap : accounts.handicaps) {
    const bool felt = std::ranges::any_of(handicap.vms, [&](const auto* vm) {
      return accounts.Part(vm, Cause::kWeight) >= kWorthAFinding;
    });
    if (!felt && !handicap.glaring) continue;
    findings.push_back(WeightFinding(handicap));
    if (felt) findings.back().severity = Severity::kProblem;
    findings.back().explains =
        ExplainedBy(accounts, handicap.vms, {Cause::kWeight});
  }
}

}  // namespace pvslice::host
