// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/suite.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "experiment/settings.h"

namespace pvslice {
namespace {

SuitePart Part(const std::string& name, const std::string& arguments,
               bool lab_only = false) {
  return {name, absl::StrSplit(arguments, ' '), lab_only};
}

std::vector<SuitePart> AllParts() {
  std::vector<SuitePart> parts;
  for (const char* name : {"locks", "ipi", "tlb", "hackbench", "dbench",
                           "pgbench", "locks-axes", "ipi-axes", "fairness"})
    parts.push_back(Part(name, name));
  parts.push_back(
      Part("amqp", "amqp --variants stock,no-ple,full --time 500ms"));
  parts.push_back(Part("amqp-pooled",
                       "amqp --set placement=pooled --threads 8 --cases 1x,2x "
                       "--time 500ms"));

  const std::string pinned = " --cases 2x/placement=pinned --variants stock";
  for (const std::string workload : {"locks", "ipi"}) {
    const auto vary = [&](const char* name, const std::string& arguments,
                          bool lab_only) {
      parts.push_back(
          Part(workload + "-" + name, workload + arguments, lab_only));
    };
    vary("variants", pinned + ",no-ple,observe,yield,slice,full --aa", false);
    vary("no-pv-spinlocks", pinned + ",yield --set cpu_flags=kvm-pv-unhalt=off",
         false);
    vary("unpatched", pinned + " --lab-unpatched", true);
    vary("quantum-1000", pinned + ",full --lab-quantum 1000", true);
    vary("quantum-4000", pinned + ",full --lab-quantum 4000", true);
    vary("pause-5", pinned + ",full --lab-pause-cost 5", true);
    vary("pause-20", pinned + ",full --lab-pause-cost 20", true);
    vary("parallel",
         pinned + ",full --lab-parallel --host-cpus 2 --cpus 2 --time 2s",
         true);
  }
  return parts;
}

}  // namespace

absl::StatusOr<std::vector<SuitePart>> SuiteParts(
    bool lab, const std::vector<std::string>& only) {
  std::vector<SuitePart> parts = AllParts();
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const SuitePart& part : parts) names.push_back(part.name);

  std::set<std::string> wanted;
  for (const std::string& name : only) {
    ASSIGN_OR_RETURN(const std::string chosen, Choose("part", name, names));
    wanted.insert(chosen);
  }
  for (const SuitePart& part : parts) {
    if (part.lab_only && !lab && wanted.contains(part.name))
      return BadInput("the part ", part.name, " needs --lab");
  }
  std::erase_if(parts, [&](const SuitePart& part) {
    return only.empty() ? part.lab_only && !lab : !wanted.contains(part.name);
  });
  return parts;
}

}  // namespace pvslice
