// SPDX-License-Identifier: GPL-2.0-or-later
// The picture of a metric against load, with the objective as a line.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "report/axis.h"
#include "report/capacity_words.h"
#include "report/plots.h"
#include "results/quantity.h"

namespace pvslice {
namespace {

constexpr double kCapacityLeft = 70;
constexpr double kCapacityRight = kPlotWidth - 16;
constexpr double kCapacityTop = 24;
constexpr double kCapacityBottom = 260;

// Logarithmic if it can be, since latency past the limit grows very fast.
PlotAxis MetricAxis(const Extent& values) {
  if (values.low > 0) {
    return {PlotAxis::Scale::kLogarithmic, values.low / 1.3, values.high * 1.3,
            kCapacityBottom, kCapacityTop};
  }
  return {PlotAxis::Scale::kLinear, values.low, values.high, kCapacityBottom,
          kCapacityTop};
}

// A grid line for each step, named if there is room.
void DrawSteps(Svg& svg, const Capacity& capacity, const Extent& levels,
               const PlotAxis& across) {
  double taken = 0;
  for (const double level : capacity.levels) {
    if (level < levels.low || level > levels.high) continue;
    const double x = across.Position(level);
    svg.Line({x, kCapacityTop}, {x, kCapacityBottom}, kGridColour);
    const std::string label = FormatLevel(capacity, level);
    const double half = Svg::TextWidth(label) / 2;
    if (x - half < taken) continue;
    svg.Text({x, kCapacityBottom + 11}, label, Svg::Anchor::kMiddle, kFaintInk);
    taken = x + half + 4;
  }
  const std::string& setting = capacity.objective.setting;
  svg.Text({(kCapacityLeft + kCapacityRight) / 2, kCapacityBottom + 28},
           setting == "load" ? "load (busy vCPUs for each host CPU)" : setting,
           Svg::Anchor::kMiddle, kFaintInk, kCapacityRight - kCapacityLeft);
}

void DrawVariant(Svg& svg, const Capacity& capacity,
                 const VariantCapacity& variant, const char* colour,
                 const PlotAxis& across, const PlotAxis& up) {
  std::vector<Point> line;
  line.reserve(variant.steps.size());
  for (const CapacityStep& step : variant.steps) {
    line.push_back(
        {across.Position(step.level), up.Position(step.metric.value)});
  }
  svg.Polyline(line, colour);
  for (size_t i = 0; i < line.size(); ++i) {
    const CapacityStep& step = variant.steps[i];
    if (const auto& interval = step.metric.interval) {
      svg.Line({line[i].x, up.Position(interval->low)},
               {line[i].x, up.Position(interval->high)}, colour);
    }
    svg.Dot(
        line[i], colour, step.met,
        absl::StrCat(variant.variant, ": ",
                     FormatQuantity(step.metric.value, capacity.metric.unit)));
  }
}

}  // namespace

std::string PlotCapacity(const Capacity& capacity, const Palette& palette) {
  const double limit = capacity.objective.limit;
  Extent levels;
  Extent values = {limit, limit};
  for (const VariantCapacity& variant : capacity.variants) {
    for (const CapacityStep& step : variant.steps) {
      levels.Add(step.level);
      values.Add(step.metric.value);
      if (const auto& interval = step.metric.interval) {
        values.Add(interval->low);
        values.Add(interval->high);
      }
    }
  }
  if (levels.empty()) return "";

  Svg svg;
  const PlotAxis across(PlotAxis::Scale::kLinear, levels.low, levels.high,
                        kCapacityLeft + 10, kCapacityRight - 10);
  const PlotAxis up = MetricAxis(values);
  const std::string& unit = capacity.metric.unit;
  // Any unit but a time's may be too long to repeat at each tick.
  const bool time = NanosecondsIn(unit).has_value();
  const TickLabel label = TickInUnit(time ? unit : "");
  for (const double tick : up.Ticks()) {
    const double y = up.Position(tick);
    svg.Line({kCapacityLeft, y}, {kCapacityRight, y}, kGridColour);
    svg.Text({kCapacityLeft - 6, y}, label(tick), Svg::Anchor::kEnd, kFaintInk);
  }
  if (!time) svg.Text({0, 8}, unit, Svg::Anchor::kStart, kFaintInk, kPlotWidth);
  DrawSteps(svg, capacity, levels, across);

  constexpr const char* kObjectiveColour = "#c2274b";
  const double y = up.Position(limit);
  svg.Line({kCapacityLeft, y}, {kCapacityRight, y}, kObjectiveColour, 1.5);
  // Rising curves leave the corner under the line's right end free.
  svg.Text({kCapacityRight, capacity.is_floor() ? y - 9 : y + 10},
           "objective: " + FormatQuantity(limit, unit), Svg::Anchor::kEnd,
           kObjectiveColour, kCapacityRight - kCapacityLeft);
  Legend legend(svg, {kCapacityLeft, kCapacityBottom + 50}, kPlotWidth);
  for (const VariantCapacity& variant : capacity.variants) {
    if (variant.steps.empty()) continue;
    const char* colour = palette.ColourOf(variant.variant);
    DrawVariant(svg, capacity, variant, colour, across, up);
    legend.AddSwatch(variant.variant, colour);
  }
  return svg.Finish({kPlotWidth, legend.bottom()},
                    absl::StrCat(capacity.metric.title, " against ",
                                 capacity.objective.setting));
}

}  // namespace pvslice
