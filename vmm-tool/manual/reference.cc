// SPDX-License-Identifier: GPL-2.0-or-later
#include "manual/reference.h"

#include "absl/strings/str_join.h"
#include "base/process.h"
#include "base/status.h"
#include "base/tree.h"
#include "experiment/experiment.h"
#include "experiment/variant.h"
#include "report/tables.h"
#include "results/kvm_counters.h"
#include "results/metric.h"

namespace pvslice {
namespace {

Table TableOfWords(const std::vector<std::string>& headings) {
  Table table;
  for (const std::string& heading : headings)
    table.columns.push_back({heading, false});
  return table;
}

std::string AsCode(const std::string& text) {
  return text.empty() ? "" : absl::StrCat("`", text, "`");
}

std::string WorkloadTable() {
  Table table = TableOfWords({"workload", "judged by", "one operation"});
  for (const Workload& workload : AllWorkloads()) {
    std::string judged = AsCode(workload.headline);
    if (judged.empty()) judged = workload.unit;
    table.rows.push_back(
        {AsCode(workload.name) + (workload.served ? ", served" : ""), judged,
         workload.operation});
  }
  return TableAsMarkdown(table);
}

absl::StatusOr<std::string> ExperimentTable(const Path& workloads) {
  Table table = TableOfWords({"experiment", "workload", "variants", "what"});
  ASSIGN_OR_RETURN(const std::vector<std::string> files, ListTree(workloads));
  for (const std::string& file : files) {
    if (!file.ends_with(".toml")) continue;
    ASSIGN_OR_RETURN(const Experiment shipped,
                     LoadExperiment(workloads / file, workloads));
    table.rows.push_back({AsCode(shipped.name), AsCode(shipped.workload->name),
                          absl::StrJoin(shipped.variants, ", "),
                          shipped.description});
  }
  return TableAsMarkdown(table);
}

// Workloads that declare a setting in the same way share its row.
std::string SettingTable() {
  Table table =
      TableOfWords({"setting", "default", "values", "meaning", "workloads"});
  const std::vector<std::string> workloads = WorkloadNames();
  for (const std::string& name : SettingNames()) {
    std::map<std::vector<std::string>, std::vector<std::string>> users;
    for (const std::string& workload : workloads) {
      const Settings settings = WorkloadNamed(workload).settings({});
      for (const Setting& setting : settings.declared()) {
        if (setting.name != name) continue;
        users[{AsCode(name) + (setting.boot ? " †" : ""),
               AsCode(settings.values().at(name)), setting.takes, setting.help}]
            .push_back(workload);
      }
    }
    for (const auto& [cells, names] : users) {
      table.rows.emplace_back(cells).push_back(
          names.size() == workloads.size() ? "all"
                                           : absl::StrJoin(names, ", "));
    }
  }
  return TableAsMarkdown(table);
}

absl::StatusOr<std::string> VariantTable() {
  Table table =
      TableOfWords({"variant", "host", "guest", "lock in `user-locks`"});
  for (const std::string& name : VariantNames()) {
    ASSIGN_OR_RETURN(const Variant variant, FindVariant(name));
    const auto has = [&](host::Mechanisms bit) {
      return (variant.mechanisms & bit) != 0;
    };
    std::vector<std::string> host;
    for (const auto& [on, what] :
         {std::pair{has(host::kRankedYield), "ranked yield"},
          {has(host::kWakeBoost), "wake boost, co-start"},
          {has(host::kSlice), "slice extension"},
          {variant.bpf, "from our sched_ext scheduler"},
          {variant.tuned, "stock, with the best settings that a search finds"},
          {!variant.pause_exits,
           "stock, without PAUSE exits for this guest"}}) {
      if (on) host.emplace_back(what);
    }
    table.rows.push_back(
        {AsCode(name), host.empty() ? "stock" : absl::StrJoin(host, ", "),
         absl::StrCat(variant.pv_guest ? "patched" : "stock",
                      variant.wake_q ? "" : ", with `pv_slice.wake_q=0`"),
         variant.user_lock});
  }
  return TableAsMarkdown(table);
}

std::string MetricTable() {
  std::vector<Metric> metrics = Catalogue("the workload's unit");
  for (const Workload& workload : AllWorkloads()) {
    for (const MetricDeclaration& own : workload.metrics) {
      metrics.emplace_back(DescribeMetric(own.name, {.metrics = {own}})).note =
          absl::StrCat("In ", AsCode(workload.name), ".");
    }
  }
  Table table =
      TableOfWords({"metric", "stored in", "better", "in words", "note"});
  for (const Metric& metric : metrics) {
    table.rows.push_back({AsCode(metric.name), metric.unit,
                          BetterAsText(metric.better), metric.title,
                          metric.note});
  }
  return TableAsMarkdown(table);
}

std::string CounterTable() {
  Table table = TableOfWords({"counter", "meaning"});
  for (const KvmCounter& counter : kKvmCounters)
    table.rows.push_back({AsCode(counter.name), counter.help});
  return TableAsMarkdown(table);
}

}  // namespace

absl::StatusOr<NamedTexts> ReferenceBlocks(const Path& workloads,
                                           const Path& tool) {
  NamedTexts blocks = {{"workloads", WorkloadTable()},
                       {"settings", SettingTable()},
                       {"metrics", MetricTable()},
                       {"counters", CounterTable()}};
  ASSIGN_OR_RETURN(blocks["experiments"], ExperimentTable(workloads));
  ASSIGN_OR_RETURN(blocks["variants"], VariantTable());
  const Path lab = tool.parent_path() / "pvslice-lab";
  ASSIGN_OR_RETURN(blocks["flags"], OutputOf({.argv = {lab, "--reference"}}));
  return blocks;
}

}  // namespace pvslice
