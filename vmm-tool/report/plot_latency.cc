// SPDX-License-Identifier: GPL-2.0-or-later
// The picture of latency at each percentile.
#include <algorithm>
#include <array>
#include <cmath>

#include "report/axis.h"
#include "report/plots.h"
#include "results/quantity.h"

namespace pvslice {
namespace {

struct LatencyCurve {
  std::string name;
  const char* colour;
  // For each bucket: its bound, and one over the fraction of operations in it
  // or above it, so that 100 stands for the 99th percentile.
  std::vector<Point> tail;
};

std::vector<Point> TailOf(const std::vector<LatencyBucket>& buckets) {
  double total = 0;
  for (const LatencyBucket& bucket : buckets) {
    total += static_cast<double>(bucket.count);
  }
  std::vector<Point> tail;
  double remaining = total;
  for (const LatencyBucket& bucket : buckets) {
    tail.push_back({bucket.upper_us, total / std::max(1.0, remaining)});
    remaining -= static_cast<double>(bucket.count);
  }
  // The fastest twentieth would take much of the width, and say nothing.
  const auto first = std::find_if(
      tail.begin(), tail.end(), [](Point point) { return point.y > 1 / 0.95; });
  if (first != tail.begin()) tail.erase(tail.begin(), first - 1);
  return tail;
}

std::vector<LatencyCurve> CurvesOf(const Analysis& analysis,
                                   const CaseAnalysis& each,
                                   const Palette& palette) {
  std::vector<LatencyCurve> curves;
  for (const VariantSummary& variant : each.variants) {
    if (variant.latency.empty()) continue;
    curves.push_back({variant.name, palette.ColourOf(variant.name),
                      TailOf(variant.latency)});
  }
  const VariantSummary* alone = analysis.AloneOf(each);
  if (!curves.empty() && alone != nullptr && !alone->latency.empty()) {
    curves.insert(curves.begin(),
                  {"alone", kAloneColour, TailOf(alone->latency)});
  }
  return curves;
}

// A fine histogram has many more buckets than the picture has pixels.
std::vector<Point> VisiblePoints(const std::vector<Point>& tail,
                                 const PlotAxis& across, const PlotAxis& up) {
  std::vector<Point> line;
  for (const Point& point : tail) {
    const Point at = {across.Position(point.x), up.Position(point.y)};
    if (line.empty() || &point == &tail.back() ||
        std::hypot(at.x - line.back().x, at.y - line.back().y) >= 1) {
      line.push_back(at);
    }
  }
  return line;
}

}  // namespace

std::string PlotLatency(const Analysis& analysis, const CaseAnalysis& each,
                        const Palette& palette) {
  const std::vector<LatencyCurve> curves = CurvesOf(analysis, each, palette);
  Extent latency;
  Extent rarity = {1, 100};
  for (const LatencyCurve& curve : curves) {
    for (const Point& point : curve.tail) {
      latency.AddPositive(point.x);
      rarity.Add(point.y);
    }
  }
  if (latency.empty()) return "";

  Svg svg;
  constexpr double kLeft = 66;
  constexpr double kRight = kPlotWidth - 24;
  constexpr double kBottom = 190;
  const PlotAxis across(PlotAxis::Scale::kLogarithmic, latency.low / 1.2,
                        latency.high * 1.2, kLeft, kRight);
  const PlotAxis up(PlotAxis::Scale::kLogarithmic, 1, rarity.high, kBottom, 10);
  across.Draw(svg, 10, kBottom, TickInUnit("µs"));
  constexpr std::array<std::pair<double, const char*>, 7> kPercentiles = {
      {{2, "p50"},
       {10, "p90"},
       {1e2, "p99"},
       {1e3, "p99.9"},
       {1e4, "p99.99"},
       {1e5, "p99.999"},
       {1e6, "p99.9999"}}};
  for (const auto& [one_in, name] : kPercentiles) {
    if (one_in > rarity.high) break;
    const double y = up.Position(one_in);
    svg.Line({kLeft, y}, {kRight, y}, kGridColour);
    svg.Text({kLeft - 6, y}, name, Svg::Anchor::kEnd, kFaintInk);
  }
  Legend legend(svg, {kLeft, kBottom + 32}, kPlotWidth);
  for (const LatencyCurve& curve : curves) {
    const std::vector<Point> line = VisiblePoints(curve.tail, across, up);
    svg.Polyline(line, curve.colour);
    svg.Dot(line.back(), curve.colour, true,
            "slowest: " + FormatQuantity(curve.tail.back().x, "µs"));
    legend.AddSwatch(curve.name, curve.colour);
  }
  return svg.Finish({kPlotWidth, legend.bottom()},
                    "Latency at each percentile");
}

}  // namespace pvslice
