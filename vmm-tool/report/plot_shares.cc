// SPDX-License-Identifier: GPL-2.0-or-later
// The pictures that divide a whole into parts.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "report/axis.h"
#include "report/plots.h"

namespace pvslice {
namespace {

struct Part {
  const char* metric;  // In percent.
  const char* name;
  const char* colour;
  const char* ink = "#fff";
};

std::string PlotParts(const CaseAnalysis& analysis,
                      const std::vector<Part>& parts,
                      const std::string& label) {
  const auto measured = [&](const Part& part) {
    return analysis.FindMetric(part.metric) != nullptr;
  };
  if (std::none_of(parts.begin(), parts.end(), measured)) return "";

  Svg svg;
  const double bottom = 26 * static_cast<double>(analysis.variants.size()) + 2;
  const PlotAxis axis(PlotAxis::Scale::kLinear, 0, 100, 80, 460);
  axis.Draw(svg, 0, bottom, TickWithSuffix("%"));
  double y = 14;
  for (const VariantSummary& variant : analysis.variants) {
    svg.Text({72, y}, variant.name, Svg::Anchor::kEnd, kFaintInk, 72);
    double filled = 0;
    for (const Part& part : parts) {
      const double percent = variant.MedianOf(part.metric).value_or(0);
      if (percent <= 0) continue;
      const double left = axis.Position(filled);
      filled += percent;
      const double width = axis.Position(filled) - left;
      svg.Box({left, y - 10}, {width, 20}, part.colour,
              absl::StrFormat("%s: %.1f%%", part.name, percent));
      if (width > 34) {
        svg.Text({left + width / 2, y}, absl::StrFormat("%.0f%%", percent),
                 Svg::Anchor::kMiddle, part.ink);
      }
    }
    y += 26;
  }
  Legend legend(svg, {80, bottom + 32}, kPlotWidth);
  for (const Part& part : parts) {
    if (measured(part)) legend.AddSwatch(part.name, part.colour);
  }
  return svg.Finish({kPlotWidth, legend.bottom()}, label);
}

}  // namespace

std::string PlotCpuShares(const CaseAnalysis& analysis) {
  return PlotParts(analysis,
                   {{kCpuShare, "measured VM", "#0b6bcb"},
                    {kNeighbourCpuShare, "neighbour", "#cbd2d9", kInk}},
                   "Each VM's share of the CPUs");
}

std::string PlotVcpuTime(const CaseAnalysis& analysis) {
  return PlotParts(analysis,
                   {{"time_useful", "useful", "#0b6bcb"},
                    {"time_spinning", "spinning", "#d9600b"},
                    {"time_halted_on_holder", "halted on a holder", "#c2274b"},
                    {"time_ipi_wait", "waiting for an IPI", "#a23fb0"},
                    {"time_runnable", "runnable", "#7b8794"},
                    {"time_idle", "idle", "#cbd2d9", kInk}},
                   "Where the vCPUs' time went");
}

}  // namespace pvslice
