// SPDX-License-Identifier: GPL-2.0-or-later
// A VM's vCPUs are confined to NUMA nodes that do not have its memory.
#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kRemotePart = 0.25;  // Of its memory, or of its vCPUs.
constexpr double kHardlyAnyMemory = 0.05;
constexpr double kCpusToFeelIt = 0.1;
// The kernel walks a process's page tables to write its numa_maps.
constexpr int kMostMapsRead = 16;

using Nodes = std::set<int>;
using KibByNode = std::map<int, double>;

// Adds each "N1=COUNT" of a line.
void AddNodeCounts(absl::string_view line, double kib_each, KibByNode& memory) {
  for (absl::string_view word : Words(line)) {
    if (!absl::ConsumePrefix(&word, "N")) continue;
    const std::pair<absl::string_view, absl::string_view> sides =
        absl::StrSplit(word, '=');
    const auto node = ParseNumber(sides.first);
    const auto count = ParseNumber(sides.second);
    if (node && count > 0U)
      memory[static_cast<int>(*node)] += kib_each * static_cast<double>(*count);
  }
}

double KibInAll(const KibByNode& memory) {
  double total = 0;
  for (const auto& [node, kib] : memory) total += kib;
  return total;
}

double PartOnNodes(const KibByNode& memory, const Nodes& nodes) {
  double here = 0;
  for (const auto& [node, kib] : memory) here += nodes.contains(node) ? kib : 0;
  return here / KibInAll(memory);
}

// Empty unless the cgroup's memory is evidently the VM's, and all of it.
KibByNode MemoryOfCgroup(const SystemFiles& files, const SurveyedVm& vm) {
  if (vm.own_cgroup.empty() || vm.huge_kib > 0) return {};
  KibByNode memory;
  const std::string text = files.Text(vm.own_cgroup + "/memory.numa_stat");
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StartsWith(line, "anon ") || absl::StartsWith(line, "shmem "))
      AddNodeCounts(line, 1.0 / 1024, memory);
  }
  const auto resident = static_cast<double>(vm.resident_kib);
  return std::abs(KibInAll(memory) - resident) < 0.2 * resident ? memory
                                                                : KibByNode();
}

KibByNode MemoryOfProcess(const SystemFiles& files, const SurveyedVm& vm) {
  KibByNode memory;
  const std::string text =
      files.Text(absl::StrCat("proc/", vm.process.pid, "/numa_maps"));
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<absl::string_view, absl::string_view> sides =
        absl::StrSplit(line, " kernelpagesize_kB=");
    AddNodeCounts(sides.first,
                  static_cast<double>(ParseNumber(sides.second).value_or(4)),
                  memory);
  }
  return memory;
}

std::vector<Nodes> NodesOfVcpus(const SurveyedVm& vm,
                                const std::map<int, CpuMask>& nodes) {
  std::vector<Nodes> all;
  for (const SurveyedVcpu& vcpu : vm.vcpus) {
    Nodes& its = all.emplace_back();
    for (const auto& [node, cpus] : nodes) {
      if ((cpus & vcpu.place.allowed).any()) its.insert(node);
    }
  }
  return all;
}

void JudgePlacement(const SurveyedVm& vm, const std::vector<Nodes>& of_vcpus,
                    const KibByNode& memory, Findings& findings) {
  Nodes used;
  double far_vcpus = 0;
  for (const Nodes& nodes : of_vcpus) {
    used.insert(nodes.begin(), nodes.end());
    if (PartOnNodes(memory, nodes) < kHardlyAnyMemory) ++far_vcpus;
  }
  const double remote = 1 - PartOnNodes(memory, used);
  if (remote < kRemotePart &&
      far_vcpus < kRemotePart * static_cast<double>(of_vcpus.size()))
    return;
  std::vector<std::string> places;
  places.reserve(memory.size());
  for (const auto& [node, kib] : memory)
    places.push_back(absl::StrFormat("%.0f MiB on node %d", kib / 1024, node));
  const Vms vms = {&vm};
  findings.push_back(
      {"remote-memory", Severity::kAdvice, vms,
       absl::StrCat(
           remote >= kRemotePart
               ? absl::StrFormat("Its vCPUs run on NUMA node %s, and %.0f%% of "
                                 "its memory is elsewhere",
                                 absl::StrJoin(used, ","), 100 * remote)
               : absl::StrFormat("%.0f of its vCPUs run on a NUMA node that "
                                 "has hardly any of its memory",
                                 far_vcpus),
           ". It has ", JoinFirst(places, 4),
           ". Remote memory slows every cache miss."),
       absl::StrCat("Pin its vCPUs to the node that has its memory, or bind "
                    "both to one node and restart it",
                    HowTo(Change::kNode, vms), ".")});
}

}  // namespace

void CheckRemoteMemory(const Survey& survey, Findings& findings) {
  const std::map<int, CpuMask>& nodes = survey.topology.nodes;
  if (nodes.size() < 2) return;
  std::multimap<double, const SurveyedVm*, std::greater<>> busiest_first;
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.run() >= kCpusToFeelIt) busiest_first.emplace(vm.run(), &vm);
  }
  int maps_read = 0;
  for (const auto& [run, vm] : busiest_first) {
    const std::vector<Nodes> of_vcpus = NodesOfVcpus(*vm, nodes);
    // The scheduler can take a vCPU that may run anywhere to its memory.
    if (std::ranges::all_of(of_vcpus, [&](const Nodes& its) {
          return its.empty() || its.size() == nodes.size();
        }))
      continue;
    KibByNode memory = MemoryOfCgroup(survey.files, *vm);
    if (memory.empty() && maps_read++ < kMostMapsRead)
      memory = MemoryOfProcess(survey.files, *vm);
    if (KibInAll(memory) > 0) JudgePlacement(*vm, of_vcpus, memory, findings);
  }
}

}  // namespace pvslice::host
