// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/table.h"
#include "monitoring/top.h"

namespace pvslice::host {
namespace {

constexpr int kP99Column = 5;

// The rate of the first of these counters that the kernel has.
std::string Rate(const TopRates& rates,
                 std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const auto found = rates.per_second.find(name);
    if (found != rates.per_second.end()) {
      return absl::StrFormat("%.0f", found->second);
    }
  }
  return "-";
}

// Empty without a trace, so that the column is left out.
std::string P99Cell(const TopRow& row) {
  if (!row.traced) return "";
  if (!row.rates || !row.rates->p99_wait) return "-";
  return absl::StrFormat("%.3f", 1e3 * *row.rates->p99_wait);
}

std::vector<std::string> Cells(const TopRow& row, size_t columns) {
  std::vector<std::string> cells = {row.name, absl::StrCat(row.pid),
                                    absl::StrCat(row.vcpus)};
  if (const auto& rates = row.rates) {
    for (const double percent :
         {rates->cpu_percent, rates->wait_percent, rates->throttled_percent}) {
      cells.push_back(absl::StrFormat("%.1f", percent));
    }
    cells.insert(
        cells.end(),
        {Rate(*rates, {"pause_exits"}),
         Rate(*rates, {"ranked_yields", "directed_yield_successful"}),
         Rate(*rates, {"slice_grants"}), Rate(*rates, {"holder_preemptions"}),
         Rate(*rates, {"wake_boosts"})});
  }
  cells.resize(columns - 3, "-");
  cells.insert(cells.begin() + kP99Column, P99Cell(row));
  cells.insert(
      cells.end(),
      {row.id == row.name || row.id == row.uuid ? "" : row.id, row.uuid});
  return cells;
}

}  // namespace

std::string TopAsText(const std::vector<TopRow>& rows, int most_lines) {
  if (rows.empty()) return "No KVM guests are running.\n";
  constexpr int kOtherLines = 3;  // The heading and two notes.
  size_t shown = rows.size();
  if (most_lines > 0) {
    shown = std::min<size_t>(shown, std::max(1, most_lines - kOtherLines));
  }

  Table table = {{{"VM", false},
                  {"PID"},
                  {"VCPUS"},
                  {"CPU%"},
                  {"WAIT%"},
                  {"P99-WAIT-MS"},
                  {"THROTTLED%"},
                  {"PAUSE/s"},
                  {"YIELD/s"},
                  {"GRANT/s"},
                  {"HOLDER/s"},
                  {"BOOST/s"},
                  {"ID", false},
                  {"UUID", false}}};
  for (size_t i = 0; i < shown; ++i) {
    table.rows.push_back(Cells(rows[i], table.columns.size()));
  }
  DropEmptyColumns(table);
  std::string text = TableAsText(table);
  if (shown < rows.size()) {
    absl::StrAppend(&text, "and ", rows.size() - shown,
                    " more that wait less\n");
  }
  if (std::all_of(rows.begin(), rows.end(),
                  [](const TopRow& row) { return row.totals.kvm.empty(); })) {
    text += "KVM's counters need root, and debugfs on /sys/kernel/debug.\n";
  }
  return text;
}

}  // namespace pvslice::host
